"""clpool-bench sweep."""

import sys
from pathlib import Path

import pytest
from PIL import Image


def test_a_sweep_writes_its_csv_and_plots(bench, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    ranges = "--op avg --window 2-3 --stride 1,window --shape 1x2x9x9"
    rows = bench.results(f"sweep {ranges} --layout nchw --pass forward --plots 'my plots'")
    points = sorted((row["window"], row["stride"]) for row in rows)
    assert points == [("2", "1"), ("2", "2"), ("3", "1"), ("3", "3")]
    pictures = sorted(Path("my plots").iterdir())
    by_window = [f"window-float32-1x2x9x9-s{stride}" for stride in (1, "window")]
    assert [path.stem for path in pictures] == ["stride", "summary", *by_window]
    for path in pictures:
        Image.open(path).verify()


@pytest.mark.parametrize("flags", ["--window 5-2", "--window x", "--stride 0", "--shape 8x8"])
def test_a_bad_range_is_explained(bench, flags):
    assert flags.split()[0] in bench.fails(f"sweep {flags} --list")
