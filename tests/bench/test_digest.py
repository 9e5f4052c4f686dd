"""The table of bench/digest.py."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "bench/digest.py"


def digest(*paths):
    return subprocess.run([sys.executable, SCRIPT, *paths], capture_output=True, text=True)


def test_cells_are_geometric_means_of_the_default_rows_that_have_a_peer(tmp_path):
    (layers := tmp_path / "mine.csv").write_text(
        "workload,op,layout,dtype,indices,forced,neighbour,ms,peer_ms\n"
        "a,max,nchw,float32,window,,,1,2\n"
        "b,avg,nchw,float32,,,,1,8\n"
        "a,max,nchw,float32,window,general,,100,2\n"
        "a,max,nchw,float32,plane,,,100,2\n"
        "a,max,nchw,float32,none,,,100,\n"
        "d,fractional,nchw,float32,plane,,,1,3\n"
        "c-single,softmax,nhwc,float32,,,,2,1\n"
    )
    (steps := tmp_path / "steps.csv").write_text("network,layout,ms,peer_ms\nUNet,nhwc,2,3\n")
    assert digest(layers, steps).stdout.splitlines()[2:] == [
        "| mine | Fractional pooling | 1 | 3.00x (3.00x) |  |",
        "| mine | Pooling | 2 | 4.00x (2.00x) |  |",
        "| mine | Softmax, batch 1 | 1 |  | 0.50x (0.50x) |",
        "| steps | Training steps | 1 |  | 1.50x (1.50x) |",
    ]


def test_another_kind_of_file_is_refused_by_name(tmp_path):
    (path := tmp_path / "other.csv").write_text("a,b\n1,2\n")
    done = digest(path)
    assert done.returncode == 1
    assert "other.csv: there is no column" in done.stderr
