from pathlib import Path

import numpy as np
import pytest

AVERAGE = "tune avg-pool 2x3x8x8 --kernel 2 --layout nchw"


def entries(path):
    lines = Path(path).read_text().splitlines()
    return [line.split(" | ") for line in lines[2:]]


def test_a_layer_s_entries_outlast_the_cache_and_serve_another_batch(clpool):
    env = {"CLPOOL_TUNING_FILE": "", "XDG_CONFIG_HOME": str(Path.cwd())}
    assert "of 2 calls got faster" in clpool(AVERAGE, env=env).stdout
    file = Path("clpool/tuning.txt")
    file.parent.chmod(0o700)
    clpool("cache clear", env={"CLPOOL_CACHE_DIR": "clpool"})
    forward, backward = entries(file)
    assert backward[1].startswith("avg_pool_backward ")

    file.write_text("clpool-tuning 1.0\n" + " | ".join([*forward[:3], "general runs=1"]))
    np.save("x.npy", np.ones((5, 3, 8, 8), np.float32))
    done = clpool("avg-pool x.npy -o y.npy --kernel 2", env={**env, "CLPOOL_VERBOSE": "1"})
    assert "tuning chose general runs=1" in done.stderr


def test_a_convolution_s_three_passes_agree_with_the_general_variant(clpool):
    clpool(
        "tune conv 2x4x6x6 --out-channels 4 --groups 4 --kernel 3 --layout nhwc --tuning-file t.txt"
    )
    operations = [entry[1].split()[0] for entry in entries("t.txt")]
    assert operations == ["conv", "conv_input_backward", "conv_weights_backward"]


def test_every_built_in_layer_is_a_valid_command_line(clpool, no_driver):
    rows = clpool("tune --list", env=no_driver).stdout.splitlines()
    assert len(rows) > 10
    for row in rows:
        line = row.split(maxsplit=1)[1].replace(" Nx", " 8x")
        assert "OpenCL" in clpool.fails(f"tune {line}", env=no_driver)


def test_the_time_limit_ends_the_run_without_failure(clpool):
    done = clpool("tune --filter resnet-global --batch 1 --time-limit 1e-9 --tuning-file t.txt")
    assert "time limit" in done.stderr
    assert entries("t.txt") == []


def test_a_newer_file_is_refused_before_any_tuning(clpool):
    Path("t.txt").write_text("clpool-tuning 2.0\n")
    assert "format version 2" in clpool.fails(f"{AVERAGE} --tuning-file t.txt")
    assert Path("t.txt").read_text() == "clpool-tuning 2.0\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pool 1x1x4x4", "must be one of: max-pool"),
        ("max-pool --kernel 2", "SHAPE"),
        ("max-pool 0x1x4x4 --kernel 2", "no size of 0"),
        ("max-pool 1x4x4 --kernel 2", "needs 4 sizes"),
        ("conv 1x1x4x4 --kernel 2", "--out-channels is required"),
        ("--kernel 2", "--kernel needs LAYER"),
        ("max-pool 1x1x4x4 --kernel 2 --batch 2", "--batch cannot be used"),
        ("--filter nothing", "see --list"),
        ("--time-limit 0", "above 0"),
    ],
)
def test_a_wrong_command_line_is_explained(clpool, line, cause):
    assert cause in clpool.fails(f"tune {line}", status=2)
