"""Sums up CSVs of clpool-bench and steps.py in one Markdown table, named after their files.

A cell has the geometric mean of the speed over the fastest peer's, and then the lowest. It takes
the default variant, window-local indices where a workload has them, and leaves out float16.
"""

import argparse
import csv
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# The first word that an op contains names its kind.
KINDS = {
    "conv": "Convolution",
    "roi_": "ROI pooling",
    "fractional": "Fractional pooling",
    "quantized": "Quantised averages",
    "_norm": "Normalisation",
    "softmax": "Softmax",
    "matmul": "Matrix products",
    **dict.fromkeys(["resize", "pad"], "Resizing and padding"),
    **dict.fromkeys(["split", "concat"], "Split and concat"),
    **dict.fromkeys(["max", "avg", "unpool"], "Pooling"),
    "": "Elementwise, reductions and optimisers",
}
LAYOUTS = "nchw", "nhwc"


def leads(path: Path) -> Iterator[tuple[str, str, float]]:
    """Each row's kind of work, layout, and speed over its peer's."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    windowed = {row["workload"] for row in rows if row.get("indices") == "window"}
    for row in rows:
        if "network" in row:
            kind = "Training steps"
        elif (
            row["forced"]
            or "16" in row["dtype"]
            or (row["indices"] == "plane" and row["workload"] in windowed)
        ):
            continue
        else:
            kind = next(name for word, name in KINDS.items() if word in row["op"])
            kind += ", batch 1" * row["workload"].endswith("-single")
            kind += ", awkward shapes" * bool(row["neighbour"])
        if row["peer_ms"]:
            yield kind, row["layout"], float(row["peer_ms"]) / float(row["ms"])


def cell(values: list[float]) -> str:
    return f"{statistics.geometric_mean(values):.2f}x ({min(values):.2f}x)" if values else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="CSV")
    lines = ["| Set | Work | Rows | NCHW | NHWC |", "|---|---|---|---|---|"]
    for path in parser.parse_args().files:
        groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        try:
            for kind, layout, lead in leads(path):
                groups[kind][layout].append(lead)
        except KeyError as column:
            sys.exit(f"digest.py: {path}: there is no column {column}")
        except (OSError, ValueError, TypeError, csv.Error) as error:
            sys.exit(f"digest.py: {path}: {error}")
        for kind, found in sorted(groups.items()):
            count = sum(map(len, found.values()))
            cells = path.stem, kind, str(count), *(cell(found[layout]) for layout in LAYOUTS)
            lines.append(f"| {' | '.join(cells)} |")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
