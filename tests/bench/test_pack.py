"""The archive of tools/pack, unpacked far from the build. Oclgrind plays the GPU."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SIMULATOR = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
ONE_TEST = ["selftest", "--", "--filter", "max_pool/general"]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a far place")
    subprocess.run([ROOT / "tools/pack", "pack.tar.gz"], cwd=folder, check=True)
    shutil.unpack_archive(folder / "pack.tar.gz", folder)
    return folder / "clpool-pack"


@pytest.fixture(autouse=True)
def vendors(tmp_path, monkeypatch):
    """The loader sees PoCL alone, until a test adds a driver."""
    folder = tmp_path / "vendors"
    folder.mkdir()
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", folder / "a.icd")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(folder))
    # This hides a real NVIDIA driver, which the pack would find.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.chdir(tmp_path)
    return folder


def run(pack, *words, status=0, **environment):
    done = subprocess.run(
        [pack / "run", *words], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_every_library_but_the_c_library_comes_from_the_pack(pack):
    for program in ("clpool", "clpool-bench"):
        listing = subprocess.check_output(
            ["ldd", pack / program],
            text=True,
            env=os.environ | {"LD_LIBRARY_PATH": "spare"},
            cwd=pack / "lib",
        )
        outside = set(re.findall(rf"(\w+)\.so\S* => (?!{re.escape(str(pack))}|spare/)", listing))
        assert "libclblast" in listing
        assert outside <= {"libc", "libm", "libdl", "libpthread", "librt"}


def test_a_cpu_is_refused_unless_it_is_allowed(pack):
    assert "is not a GPU" in run(pack, *ONE_TEST, status=1)
    assert not Path("clpool-results").exists()
    assert "(CPU)" in run(pack, "--allow-cpu", *ONE_TEST)
    assert "(CPU)" in Path("clpool-results/device.txt").read_text()


def test_the_gpu_is_chosen_though_another_platform_is_first(pack, vendors):
    (vendors / "z.icd").write_text(SIMULATOR)
    run(pack, *ONE_TEST, CLPOOL_DEVICE="cpu", OCL_ICD_PLATFORM_SORT="none")
    assert "Oclgrind Simulator (GPU)" in Path("clpool-results/device.txt").read_text()
    assert "Oclgrind Simulator" in Path("clpool-results/selftest.log").read_text()
    assert "is not a GPU" in run(pack, "--device", "1", *ONE_TEST, status=1)


def test_a_driver_of_nvidias_name_is_found_without_its_icd_file(pack, tmp_path):
    (tmp_path / "libnvidia-opencl.so.1").symlink_to(SIMULATOR)
    assert "Simulator (GPU)" in run(pack, *ONE_TEST, LD_LIBRARY_PATH=str(tmp_path))


def test_a_failed_selftest_stops_the_benchmark(pack, idle_driver):
    # One of its rows is enough, and flags reach only the last step.
    copy = shutil.copytree(pack, Path("copy").absolute())
    short = '[ "$1" != selftest ] || set -- selftest --filter max_pool/general'
    (copy / "clpool").write_text(f'#!/bin/sh\n{short}\nexec "{pack}/clpool" "$@"\n')
    output = run(copy, "--allow-cpu", "bench", "selftest", status=1, **idle_driver)
    assert "FAILED" in output
    assert "selftest failed" in output
    assert "FAILED" in Path("clpool-results/report.txt").read_text()
    assert not Path("clpool-results/bench.csv").exists()


def test_the_benchmark_leaves_its_csv_in_the_folder(pack, workloads):
    flags = "--workloads", workloads("a avg 1 1 2 8x8 2"), "--dtype", "float32", "--rounds", "1"
    run(pack, "--allow-cpu", "--out", "my results", "bench", "--", *flags)
    rows = csv.DictReader(Path("my results/bench.csv").read_text().splitlines())
    assert {row["pass"] for row in rows} == {"forward", "backward"}


def test_one_report_has_the_steps_of_several_runs(pack):
    run(pack, "--allow-cpu", *ONE_TEST)
    flags = "--filter avg0-single --layout nhwc --pass forward --rounds 1"
    run(pack, "--allow-cpu", "random", "--", *flags.split(), PATH="/usr/bin:/bin")
    report = Path("clpool-results/report.txt").read_text()
    assert re.search(r"\(CPU\).*== selftest.*max_pool.*== random.*avg0-single", report, re.DOTALL)


def test_the_python_package_runs_on_the_packs_library(pack):
    script = (
        "import clpool, numpy; print(clpool.max_pool1d(numpy.arange(4.0)[None], 2).tolist());"
        "print(open('/proc/self/maps').read())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=pack / "bench", text=True)
    assert output.startswith("[[1.0, 3.0]]")
    assert f"{pack}/lib/libclblast" in output


def test_tuning_stays_in_the_folder(pack):
    layer = "avg-pool 1x2x8x8 --kernel 2 --layout nchw --time-limit 1"
    run(pack, "--allow-cpu", "tune", "--", *layer.split())
    assert Path("clpool-results/tuning.txt").exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["dance"], 2, "dance is not an option or a step"),
        (["--out"], 2, "--out needs a value"),
        (["--device", "gpu"], 2, "--device takes a number"),
        (["--device", "7"], 1, "there is no device 7"),
    ],
)
def test_a_wrong_command_line_is_explained(pack, words, status, message):
    assert message in run(pack, *words, status=status)


def test_the_sweep_leaves_its_csv_and_plots_in_the_folder(pack):
    sweep = "--op avg --window 2-3 --shape 1x2x8x8 --layout nchw --rounds 1"
    run(pack, "--allow-cpu", "sweep", "--", *sweep.split(), PATH="/usr/bin:/bin")
    rows = csv.DictReader(Path("clpool-results/sweep.csv").read_text().splitlines())
    assert len(list(rows)) == 4
    assert Path("clpool-results/summary.png").exists()
