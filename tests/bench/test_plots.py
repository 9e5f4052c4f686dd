"""What plot.py draws from a CSV."""

import itertools
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))

import plot
from plot_results import read_timings

HEADING = "workload,pass,layout,dtype,ms,floor_ms,indices,forced,op,batch,channels,size,window"
HEADING += ",stride,peers\n"


def swept(window, ms, peers="", indices="window", forced="", stride=1, dtype="float32", batch=1):
    row = f"max-{batch}x2x9x9-s{stride},forward,nchw,{dtype},{ms},0.5,{indices},{forced},max"
    return f"{row},{batch},2,9x9,{window},{stride},{peers}\n"


def figures_of(folder, *rows):
    (folder / "in.csv").write_text(HEADING + "".join(rows), encoding="utf-8-sig")
    return dict(plot.figures(read_timings(folder / "in.csv")))


def curves(figure):
    return {line.get_label(): line.get_xydata().tolist() for line in figure.axes[0].lines}


def test_each_contender_is_a_curve_on_log_axes(tmp_path):
    figures = figures_of(
        tmp_path,
        swept(9, 2, "onednn=30 pytorch=40"),
        swept(3, 1, "pytorch=4"),
        swept(3, 1.5, "pytorch=4", indices="plane"),
        swept(3, 99, forced="general"),
    )
    expected = {
        "clpool": [[3, 1], [9, 2]],
        "oneDNN": [[9, 30]],
        "PyTorch": [[3, 4], [9, 40]],
        "memory floor": [[3, 0.5], [9, 0.5]],
    }
    assert curves(figures["summary"]) == expected
    whole = figures["window-float32-1x2x9x9-s1"]
    assert curves(whole) == expected | {"clpool, int64 indices": [[3, 1.5]]}
    assert whole.axes[0].get_xscale() == whole.axes[0].get_yscale() == "log"


def test_stride_type_and_size_are_compared_at_one_window(tmp_path):
    grid = itertools.product([3, 9], [1, 2], [("float32", 2), ("float16", 1)], [1, 10])
    rows = [
        swept(window, window * size * batch / stride, stride=stride, dtype=dtype, batch=batch)
        for window, stride, (dtype, size), batch in grid
        if (stride, size, batch) in [(1, 2, 1), (2, 2, 1), (1, 1, 1), (1, 2, 10)]
    ]
    figures = figures_of(tmp_path, *rows)
    times = {name: [ms for _, ms in curves(figures[name])["clpool"]] for name in figures}
    assert (times["stride"], times["type"], times["size"]) == ([6, 3], [6, 3], [6, 60])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADING, "no rows"),
        ("a,b\n1,2\n", "no column"),
        (HEADING + swept(3, "fast"), "line 2"),
        (None, "No such file"),
    ],
    ids=["empty", "columns", "number", "absent"],
)
def test_a_csv_that_cannot_be_plotted_is_explained(bench, text, cause):
    if text:
        Path("in.csv").write_text(text)
    done = bench.plot("in.csv")
    assert done.returncode == 1
    assert done.stderr.startswith("plot.py: in.csv: ")
    assert cause in done.stderr
