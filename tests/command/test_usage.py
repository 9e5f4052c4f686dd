import os
import re
from pathlib import Path

import numpy as np
import pytest
from arrays import shuffled


def test_every_command_has_help_whose_examples_have_valid_flags(clpool, no_driver):
    overall = clpool("--help").stdout
    names = re.findall(r"^  ([a-z-]+) ", overall.split("Commands:")[1].split("Flags:")[0], re.M)
    assert {"devices", "selftest", "cache", "shape", "max-pool", "max-unpool"} <= set(names)
    for name in names:
        text = clpool(f"{name} --help").stdout
        assert text == clpool(f"help {name}").stdout
        assert max(map(len, text.splitlines())) <= 100
        examples = re.findall(r"^  clpool (.*)", text, re.M)
        assert examples
        for example in examples:
            done = clpool.run(example, env={**no_driver, "CLPOOL_CACHE_DIR": os.path.abspath("c")})
            assert done.returncode in (0, 1), done.stderr


def test_the_version_is_printed(clpool):
    assert re.fullmatch(r"clpool \d+\.\d+\.\d+\n", clpool("--version").stdout)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("maxpool", "unknown command 'maxpool'"),
        ("--device cpu", "no command"),
        ("max-pool", "too few arguments"),
        ("max-pool x.npy y.npy", "unexpected argument 'y.npy'"),
        ("max-pool x.npy --kernel 2", "--output is required"),
        ("max-pool x.npy -o y.npy", "--kernel is required"),
        ("max-pool x.npy -o", "-o needs a value"),
        ("max-pool x.npy -k 2", "unknown flag -k"),
        ("max-pool x.npy --exclude-pad", "flag --exclude-pad"),
        ("max-unpool x.npy -o y.npy --kernel 2", "--indices is required"),
        ("max-unpool x.npy -o y.npy --adaptive --stride 2", "cannot be used together"),
        ("lp-pool x.npy -o y.npy --kernel 2 --power 0", "above 0"),
        ("lp-pool x.npy -o y.npy --kernel 2 --power 1,5", "must be a number"),
        ("adaptive-avg-pool x.npy -o y.npy", "--size is required"),
        ("convert-indices i.npy -o j.npy --kernel 2 --size 4 --to caffe", "or a framework"),
        ("shape 8by8 --kernel 2", "8by8"),
        ("shape 8 --kernel 2", "--dims"),
        ("shape 8x8 --kernel 2x", "'2x'"),
        ("shape 8x8 --kernel -2", "'-2'"),
        ("shape 8x8 --kernel 99999999999999999999", "'99999999999999999999'"),
        ("shape 8x8 --kernel 2 --stride 0", "at least 1"),
        ("shape 8x8 --kernel 2x2 --stride 1x1x1", "has 3 sizes"),
        ("shape 8x8 --kernel 2x2 --dims 1", "has 2 sizes"),
        ("shape 8x8 --kernel 2x2x2x2", "1 to 3 axes"),
        ("shape 8x8 --kernel 2 --pad full", "same-lower"),
        ("shape 8x8 --kernel 2 --pad same --pad-low 1", "cannot be used with"),
        ("shape 8x8 --kernel 2 --ceil --floor", "cannot be used together"),
        ("shape 8x8 --kernel 2 --ceil=1", "takes no value"),
        ("shape 8x8 --kernel 2 --include-pad --exclude-pad", "cannot be used together"),
        ("shape 8x8 --kernel 2 --divisor 0", "cannot be 0"),
        ("shape 8x8 --kernel 2 --divisor 2.5", "whole number"),
        ("shape 8x8 --kernel 2 --like caffe", "pytorch, torch7"),
        ("cache purge", "show or clear"),
        ("selftest --filter convolve", "no operation and variant match"),
    ],
)
def test_misuse_exits_2_with_the_cause_and_where_help_is(clpool, line, cause):
    message = clpool.fails(line, status=2)
    assert cause in message
    assert "--help" in message


@pytest.mark.parametrize("line", ["devices", "selftest", "max-pool x.npy -o y.npy --kernel 2"])
def test_without_a_driver_it_says_what_to_install(clpool, no_driver, line):
    np.save("x.npy", shuffled(2, 2))
    assert "pocl-opencl-icd" in clpool.fails(line, env=no_driver)


def test_a_listed_device_can_be_chosen_before_or_after_the_command(clpool):
    name = re.match(r"0: (.+)", clpool("devices").stdout)[1]
    test = "selftest --filter max_pool/general"
    assert clpool(f"--device 0 {test}").stdout.startswith(name)
    assert clpool(f"{test} --device=0", env={"CLPOOL_DEVICE": "abacus"}).stdout.startswith(name)


def test_the_cache_is_shown_and_cleared(clpool):
    env = {"CLPOOL_CACHE_DIR": os.path.abspath("cache"), "CLPOOL_PROOF": "on"}
    env["POCL_DRIVER_VERSION_OVERRIDE"] = "5.0"  # PoCL 6's programs are not saved
    np.save("x.npy", shuffled(2, 2))
    clpool("max-pool x.npy -o y.npy --kernel 2", env=env)
    assert "cache: 1 program," in clpool("cache", env=env).stdout
    assert "removed 1 program," in clpool("cache clear", env=env).stdout
    assert "cache: 0 programs," in clpool("cache show", env=env).stdout


def test_the_selftest_runs_the_rows_that_it_lists(clpool):
    chosen = "selftest --filter max_unpool --variant general"
    rows = clpool(f"{chosen} --list").stdout.split()
    assert "max_unpool_backward/general" in rows
    passed = re.findall(r"(\w+) +(\w+) +ok ", clpool(chosen).stdout)
    assert ["/".join(names) for names in passed] == rows


def test_the_report_has_the_versions_the_verdicts_and_timings(clpool):
    printed = clpool("selftest --filter max_pool/general --report report.txt").stdout
    report = Path("report.txt").read_text()
    assert report == printed
    assert report.startswith(clpool("--version").stdout.strip() + ", with CLBlast, on Linux")
    assert clpool("devices").stdout in report
    assert re.search(r"max_pool +general +ok ", report)
    copy_rate = float(re.search(r"copy rate +(\S+) GB/s", report)[1])
    timed = re.findall(r"(\w+) +[0-9x]+ +\S+ ms +(\S+) GB/s, (\d+)% of the copy rate", report)
    assert [row[0] for row in timed] == ["max_pool", "avg_pool_backward", "batch_norm"]
    for _, rate, share in timed:
        low, high = (100 * (float(rate) + d) / (copy_rate - d) for d in (-0.05, 0.05))
        assert low - 1 <= int(share) <= high + 1
    assert re.search(r"conv .* GFLOP/s", report)


def test_the_report_keeps_the_cause_of_a_failure(clpool):
    message = clpool.fails("selftest --report report.txt", env={"CLPOOL_DEVICE": "abacus"})
    assert "abacus" in message
    assert "Failed: " in Path("report.txt").read_text().splitlines()[-1]
    assert "No such file" in clpool.fails("selftest --report missing/report.txt")


def test_the_report_of_a_driver_that_compiles_nothing_has_every_failure(clpool):
    env = {"POCL_EXTRA_BUILD_FLAGS": "-no-such-option"}
    clpool.run("selftest --filter max_pool/general --report report.txt", env=env)
    failed = re.findall(r"^(\w[\w ]*?) +FAILED: \S", Path("report.txt").read_text(), re.MULTILINE)
    assert failed == ["copy rate", "max_pool", "avg_pool_backward", "batch_norm", "conv"]
    assert clpool.run("selftest --report -").returncode == 2


def test_the_default_selftest_has_every_operation_and_no_variant_for_gpus(clpool):
    # No kernel compiles or runs, so that this is quick.
    env = {"POCL_EXTRA_BUILD_FLAGS": "-no-such-option"}
    ran = re.findall(r"\d+/\d+ +(\w+) +(\w+) ", clpool.run("selftest", env=env).stdout)
    rows = [row.split("/") for row in clpool("selftest --list").stdout.split()]
    assert {operation for operation, _ in ran} == {operation for operation, _ in rows}
    for_cpus = {name for _, name in rows if not name.startswith(("gpu_", "clblast"))}
    assert {variant for _, variant in ran} == for_cpus
    assert len(ran) < len(rows) / 4


def test_the_selftest_fails_on_a_faulty_driver(clpool):
    env = {
        "LD_PRELOAD": os.environ["CLPOOL_IDLE_DRIVER"],
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
    done = clpool.run("selftest --filter max_pool/general", env=env)
    assert done.returncode == 1
    assert re.search(r"FAILED .* was not written", done.stdout)
