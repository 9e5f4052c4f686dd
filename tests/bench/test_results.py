"""Running workloads. Nothing here depends on how fast they are."""

import itertools
from pathlib import Path

import pytest

KINDS = {
    "max": "1 1 3 9x11 3 2 1",
    "avg": "1 1 3 9x11 3 1 1 exclude_pad",
    "unpool": "1 1 3 8x8 2 2 0",
    "adaptive_avg": "1 1 3 9x11 2",
    "concat": "1 1 2 8x8 - - - parts=2+3",
    "split": "1 1 3 8x8 - - - keep=0,2",
    "conv": "1 1 2 8x8 3 1 1 out=2",
    "roi_align": "1 1 3 9x11 2 - - boxes=3,ratio=2",
    "roi_pool": "1 1 3 9x11 2 - - boxes=3",
}
NARROW = "--layout nchw --dtype float32 --indices window"
AVG = f"mine avg {KINDS['avg']}"


def test_the_csv_has_each_pass_layout_and_type(bench, workloads):
    rows = bench.results(f"--workloads {workloads(AVG)} --peers none")
    assert ",".join(rows[0]).startswith("workload,pass,layout,dtype,ms,floor_ms,peer,peer_ms,")
    every = ["mine"], ["backward", "forward"], ["nchw", "nhwc"], ["float16", "float32"]
    assert sorted(tuple(row.values())[:4] for row in rows) == list(itertools.product(*every))
    for row in rows:
        assert float(row["ms"]) > 0
        assert float(row["floor_ms"]) > 0
        assert row["peer"] == row["peer_ms"] == ""


def test_max_pooling_is_shown_with_each_kind_of_indices(bench, workloads):
    table = workloads(f"mine max {KINDS['max']}")
    rows = bench.results(f"--workloads {table} --layout nchw --dtype float32 --pass forward")
    assert sorted(row["indices"] for row in rows) == ["none", "plane", "window"]


@pytest.mark.parametrize("op", KINDS)
def test_a_result_is_timed_only_if_it_is_right(bench, workloads, idle_driver, op):
    line = f"--workloads {workloads(f'mine {op} {KINDS[op]}')} {NARROW} --pass forward"
    assert [row["op"] for row in bench.results(line)] == [op]
    assert "mine" in bench.fails(f"{line} --csv wrong.csv", idle_driver)
    assert not Path("wrong.csv").exists() or "mine" not in Path("wrong.csv").read_text()


def test_row_names_stay_text(bench, workloads):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)"]
    others = ['a,"b";c', "%s%n%s", "$(touch made); `touch made`", r"$\nosuch{$", "../up", "größe"]
    table = workloads(*([name, *AVG.split()[1:]] for name in formulas + others))
    line = f"--workloads {table} {NARROW} --pass forward"
    names = [row["workload"] for row in bench.results(line)]
    assert names == [f"'{name}" for name in formulas] + others
    assert "%s%n%s" in bench(f"{line} --filter %s --rounds 1").stdout
    drawn = bench.plot("out.csv")
    assert (drawn.returncode, drawn.stdout) == (0, "plots/rows-float32.png\n"), drawn.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "plots", "rows.tsv"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("mine max 1 1 3 8x8 2 2 0 floor", 'unknown extra "floor"'),
        ("mine max 1 1 3 8x8 9 2 0", "window"),
        ("mine split 1 1 3 8x8 - - - keep=7", "keep=7"),
        ("mine conv 1 1 3 8x8 3 1 1", "out="),
    ],
)
def test_a_row_that_cannot_run_is_named(bench, workloads, row, cause):
    message = bench.fails(f"--workloads {workloads(row)}")
    assert "mine" in message
    assert cause in message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--fast", "--fast"),
        ("extra", 'unexpected argument "extra"'),
        ("--rounds 0", '--rounds cannot be "0"'),
        ("--rounds 3x", '--rounds cannot be "3x"'),
        ("--dtype int3", '--dtype cannot be "int3"'),
        ("--filter nothing", "no workload matches"),
        ("--workloads absent.tsv", "absent.tsv: No such file"),
        ("--csv absent/out.csv", "absent/out.csv: No such file"),
        ("--peers pytorch", "--python"),
        ("--python ./absent", "./absent: No such file"),
        ("--python false", "peers.py ended"),
        ("--window 3", "only for a sweep"),
    ],
)
def test_a_bad_flag_is_explained(bench, workloads, flags, cause):
    assert cause in bench.fails(f"--workloads {workloads(AVG)} {flags}")


def test_an_index_that_has_the_poisons_bits_is_a_result(bench, workloads):
    table = workloads("mine adaptive_max 2 2 64 192x192 1")
    assert bench.results(f"--workloads {table} {NARROW} --pass forward --peers none")
