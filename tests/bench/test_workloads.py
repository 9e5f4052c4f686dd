"""Reading a user's table of workloads, which needs no device."""

import csv
import io
import re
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


def with_numbers(form):
    return [[form.format(cell) if cell.isdigit() else cell for cell in row] for row in TABLE]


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
    "remarks": saved(
        [[*row, cell] for row, cell in zip(TABLE, ["Remarks", "a,\nb", "", "TRUE"], strict=True)]
    ),
    "numbered rows": saved([[f"#{n or ''}", *row] for n, row in enumerate(TABLE)]),
    "pandas index": saved([[n or "", *row] for n, row in enumerate(TABLE)], delimiter=","),
    "headings in words": saved().replace(b"batch_cpu", b"Batch (CPU)").replace(b"h_g", b"h G"),
    "keywords in capitals": saved().replace(b"max", b"MAX").replace(b"keep=0,", b"Keep=0, "),
    "decimals": saved(with_numbers("{}.0")),
    "three decimals": saved(with_numbers("{}.000"), delimiter=","),
    "decimal commas": saved(with_numbers("{},00"), delimiter=";"),
    "exponents": saved(with_numbers("{}E+00")),
    "numpy": saved(with_numbers("{}.000000000000000000e+00")),
    "comment first": b"# name, op; batch_cpu, channels, size\n\n" + saved(),
    "comments between": saved(delimiter=",").replace(b"\n", b"\n#a, b, c, d, e, f\n\n"),
    "quotes in a comment": b'# 12" wafers,"draft\n' + saved(delimiter=","),
    "savetxt's heading": b"# " + saved(delimiter=","),
    "a code page, results and a footnote": saved(
        [["GPU time", *TABLE[0]], *(["3 µs", *row] for row in TABLE[1:]), ["€5, à revoir"]],
        "cp1252",
    ),
    "title": b"Layers, by size\n" + saved(delimiter=";"),
    "excel's hint": b"sep=;\r\n" + saved(delimiter=";"),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_table_from_a_spreadsheet_reads_like_a_clean_one(bench, way):
    assert listed(bench, SAVED_OTHERWISE[way]) == listed(bench, saved())


def test_large_numbers_keep_their_value_and_0x1_is_two_axes(bench):
    table = b'name,op,batch_cpu,channels,size,kernel,pad\na,max,1.2E+01,"1,024",1E+03x8,3,0x1'
    row = listed(bench, table).splitlines()[1].split()
    assert row[2:9] == ["12", "12", "1024", "1000x8", "3", "3", "0x1"]


def test_what_is_passed_over_gets_a_note_and_a_name_may_start_with_a_hash(bench):
    table = "Title\n# comment\nname,op,batch_cpu,channels,size,Remarks,id,Notes\n#1,relu,1,2,8"
    Path("table").write_text(table)
    done = bench("--workloads table --list")
    assert done.stdout.splitlines()[1].startswith("#1\trelu\t")
    noted = re.findall(r'line (\d): "(.+)"', done.stderr)
    assert noted == [("1", "Title"), ("3", "Remarks"), ("3", "id"), ("3", "Notes"), ("4", "#1")]


@pytest.mark.parametrize(
    ("heading", "meant"),
    [
        *[(heading, "stride") for heading in ("Strides", "stirde", "strd", "s", "pool stride")],
        *[(heading, "pad") for heading in ("padding", "pda")],
        *[(heading, "batch_gpu") for heading in ("GPU batch", "batch_gup")],
        *[(heading, "extra") for heading in ("xtra", "ceil_mode", "Dilation", "groups")],
        ("ofset", "offset"),
        ("neighbor", "neighbour"),
    ],
)
def test_a_column_that_was_meant_to_count_is_not_ignored(bench, heading, meant):
    Path("table").write_text(f"name,op,batch_cpu,channels,size,kernel,{heading}\na,max,1,2,8,2,1")
    message = bench.fails("--workloads table --list")
    assert f'line 1: the heading has an unknown column "{heading}"' in message
    assert f'"{meant}"' in message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a max 1 1 2 8x8 2.5 2 0", 'kernel is "2.5", but must be a whole number'),
        ("#2 max 1 1 2 8x8 2,5 2 0", 'kernel is "2,5", but must be a whole number'),
        ("a max 1 1 2 8x8 2 TRUE 0", 'stride is "TRUE"'),
        ("a max 1 1 1E+10 8x8 2 2 0", 'channels is "1E+10"'),
        ("a max 1 1 1.000 8x8 2 2 0", 'channels is "1.000", which can be read in two ways'),
        ("a max 1 1 2 112,112 2 2 0", 'size is "112,112", which can be read in two ways'),
        ("a max 1 1 2 8x8 2 2 1,0", 'pad is "1,0", which can be read in two ways'),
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
