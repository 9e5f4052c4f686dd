"""Reads clpool-bench's CSV."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path

OURS, FLOOR = "clpool", "memory floor"
OURS_BY_INDICES = {"plane": "clpool, int64 indices", "none": "clpool, no indices"}


@dataclass(frozen=True)
class Timing:
    """One contender's median on one row."""

    contender: str
    ms: float
    workload: str
    op: str
    pass_name: str
    layout: str
    dtype: str
    shape: str
    window: str
    stride: str

    @property
    def stride_rule(self) -> str:
        """In a sweep a number or "window", and elsewhere empty."""
        swept = re.fullmatch(rf"{re.escape(f'{self.op}-{self.shape}')}-s(\w+)", self.workload)
        return swept[1] if swept else ""


def product(sizes: str) -> int:
    return math.prod(int(size) for size in sizes.split("x"))


def timings_of(row: dict[str, str]) -> list[Timing]:
    if row["forced"]:
        return []
    times = {OURS_BY_INDICES.get(row["indices"], OURS): row["ms"], FLOOR: row["floor_ms"]}
    times.update(peer.partition("=")[::2] for peer in row["peers"].split())
    # The benchmark puts a ' before what a spreadsheet would take for a formula.
    name = re.sub(r"^'(?=[=+\-@])", "", row["workload"])
    shape = "{batch}x{channels}x{size}".format_map(row)
    place = name, row["op"], row["pass"], row["layout"], row["dtype"], shape
    return [
        Timing(contender, float(ms), *place, row["window"], row["stride"])
        for contender, ms in times.items()
        if ms and float(ms) > 0
    ]


def read_timings(path: Path) -> list[Timing]:
    """Raises OSError or ValueError."""
    timings = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file, restval="")
        try:
            for row in rows:
                timings += timings_of(row)
        except KeyError as column:
            raise ValueError(f"there is no column {column}") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"line {rows.line_num}: {error}") from None
    if not timings:
        raise ValueError("there are no rows to plot")
    return timings
