"""Reading a user's table of workloads, which needs no device."""

import csv
import io
from pathlib import Path

import pytest

COLUMNS = "name op batch_cpu batch_gpu channels size kernel stride pad extra"
TABLE = [
    COLUMNS.split(),
    ['größe, "groß"', "max", "2", "8", "3", "9x11", "3x2", "2", "1", "ceil"],
    ["red;blue", "split", "2", "8", "3", "16", "-", "-", "-", "keep=0,2"],
    ["plain", "avg", "1", "1", "4", "4x6x8", "2", "2", "0", ""],
]
SOUND = "fine max 1 1 2 8x8 2 2 0"


def saved(table=TABLE, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **{"delimiter": "\t", "lineterminator": "\n", **dialect}).writerows(table)
    return text.getvalue().encode(encoding)


def listed(bench, contents):
    Path("table").write_bytes(contents)
    return bench("--workloads table --list").stdout


def test_the_list_shows_what_was_read_and_reads_back(bench):
    text = listed(bench, saved())
    rows = list(csv.DictReader(text.splitlines(), delimiter="\t"))
    for key in ("name", "op", "channels", "size", "extra"):
        assert [row[key] for row in rows] == [row[TABLE[0].index(key)] for row in TABLE[1:]]
    assert [row["kernel"] for row in rows] == ["3x2", "", "2"]
    assert listed(bench, text.encode()) == text


SAVED_OTHERWISE = {
    "windows": saved(lineterminator="\r\n"),
    "old mac": saved(lineterminator="\r"),
    "csv utf-8": saved(encoding="utf-8-sig", delimiter=",", lineterminator="\r\n"),
    "semicolons": saved(delimiter=";"),
    "unicode text": saved(encoding="utf-16", lineterminator="\r\n"),
    "all quoted": saved(encoding="utf-8-sig", quoting=csv.QUOTE_ALL),
    "no last newline": saved().rstrip(b"\t\n"),
    "empty rows and columns": saved([[*row, "", ""] for row in [*TABLE, [""] * 10]]) + b"\n\n",
    "stray spaces": saved([[f" {cell} " for cell in row] for row in TABLE]),
    "capitals": saved([[name.capitalize() for name in TABLE[0]], *TABLE[1:]]),
    "moved columns": saved([row[::-1] for row in TABLE]),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_table_from_a_spreadsheet_reads_like_a_clean_one(bench, way):
    assert listed(bench, SAVED_OTHERWISE[way]) == listed(bench, saved())


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a max two 1 2 8x8 2 2 0", 'batch_cpu is "two"'),
        ("a max 1 1 0 8x8 2 2 0", 'channels is "0"'),
        ("a max 1 1 99999999999999999999 8x8 2 2 0", "channels is"),
        ("a max 1 1 2 8x 2 2 0", 'size is "8x"'),
        ("a max 1 1 2 2x2x2x2 2 2 0", 'size is "2x2x2x2"'),
        ("a max 1 1 2 8x8 2x2x2 2 0", 'kernel is "2x2x2"'),
        ("a max 1 1 2 8x8 2 2 -1", 'pad is "-1"'),
        ("a max 1 1 2 8x8", "kernel is empty"),
        ("a max 1 1 2 8x8 2 2 0 ceil more", '"more" is in column 11'),
        (SOUND, 'a row named "fine" already'),
        (f"{'n' * 999} max 1 1 2 8x8 2 2 0", "name is longer"),
        (["two\nlines", *SOUND.split()[1:]], "name holds a line break"),
        (["\x1b[2J", *SOUND.split()[1:]], "control character"),
    ],
    ids=lambda value: str(value)[:32],
)
def test_a_bad_row_is_named_by_file_line_and_cause(bench, workloads, row, cause):
    message = bench.fails(f"--workloads {workloads(SOUND, row).name} --list")
    assert "rows.tsv, line 3: " in message
    assert cause in message


BAD_FILES = {
    "never closed": saved() + b'"open\tmax\n',
    "no workloads": b"",
    'no column "op"': b"name\tsize\n",
    'unknown column "kernal"': saved().replace(b"kernel", b"kernal"),
    "not text in UTF-8": b"PK\x03\x04\x14\x00\x06\x00\x08\x00\xff",
    'unknown op "median"': saved().replace(b"avg", b"median"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_explained_and_leaves_old_results_alone(bench, cause):
    Path("table").write_bytes(BAD_FILES[cause])
    Path("out.csv").write_text("yesterday's")
    assert cause in bench.fails("--workloads table --csv out.csv")
    assert Path("out.csv").read_text() == "yesterday's"


def test_every_released_row_is_still_built_in(bench):
    released = bench(f"--workloads {Path(__file__).with_name('released_workloads.tsv')} --list")
    assert len(released.stdout.splitlines()) == 49
    assert set(released.stdout.splitlines()) <= set(bench("--list").stdout.splitlines())
