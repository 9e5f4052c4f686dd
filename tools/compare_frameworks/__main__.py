"""Compares clpool's presets with the frameworks that this Python can import.

docs/conventions.md shows how to install them. Exits with 1 on a difference that is not deliberate,
and with 2 if there is no framework to compare with.
"""

import argparse
import importlib
import importlib.util
import os
import sys
from collections import Counter
from pathlib import Path
from random import Random

import package
from case import Case
from framework import Framework

PACKAGES = {
    "pytorch": "torch",
    "theano": "theano",
    "mindspore": "mindspore",
    "tensorflow": "tensorflow",
    "chainer": "chainer",
    "onnx": "onnxruntime",
}
DIFFERENCES_SHOWN = 10


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[2] / "build" / "libclpool.so"
    parser = argparse.ArgumentParser(prog="compare_frameworks", description=__doc__)
    parser.add_argument("--only", choices=PACKAGES, help="compare with just this framework")
    parser.add_argument("--library", type=Path, default=built, help="default: build/libclpool.so")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--small", type=int, default=3000, help="cases for the general variant (default: 3000)"
    )
    parser.add_argument(
        "--large", type=int, default=40, help="cases for the default variants (default: 40)"
    )
    return parser.parse_args()


def draw_large(framework: Framework, source: Random) -> Case:
    """Large enough for the tuned variants, and with few windows, since each is compiled."""
    while True:
        case = framework.draw(source)
        if (case.rank, case.dtype, case.placement) == (2, "float32", "sliding") and not (
            case.is_dilated or max(case.pad_low + case.pad_high) > 1
        ):
            break
    case.size, case.stride = source.choice([((2, 2), (2, 2)), ((3, 3), (2, 2))])
    case.shape = (2, 32, source.randint(70, 90), source.randint(70, 90))
    case.unpooled_size = case.unpooled_size and case.plane
    return case


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def compare_with(name: str, arguments: argparse.Namespace) -> bool:
    # These need the package, which main() imports once it knows the library.
    from binding import Library
    from compare import Comparison, Tally

    # TensorFlow otherwise chooses by the CPU, and its other kernels misplace some windows.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    framework: Framework = importlib.import_module(f"with_{name}").FRAMEWORK
    source, tally = Random(arguments.seed), Tally()
    general, tuned = Library("general"), Library(None)
    for _ in range(arguments.small):
        Comparison(general, framework, framework.draw(source), tally).run()
    for _ in range(arguments.large):
        Comparison(tuned, framework, draw_large(framework, source), tally).run()

    print(f"{framework.version}: {tally.cases.total()} cases: {listed(tally.cases)}")
    print(f"  arrays compared: {listed(tally.arrays)}")
    print(f"  variants on large cases: {', '.join(sorted(tuned.variants_run))}")
    for reason, count in sorted(tally.deliberate.items()):
        print(f"  deliberate in {count}: {reason}")
    for difference in tally.differences[:DIFFERENCES_SHOWN]:
        print(f"  DIFFERENT: {difference}")
    return not tally.differences


def main() -> int:
    arguments = parse_arguments()
    asked = [arguments.only] if arguments.only else list(PACKAGES)
    names = [name for name in asked if importlib.util.find_spec(PACKAGES[name])]
    if not names:
        print(f"cannot import {' or '.join(PACKAGES[name] for name in asked)}", file=sys.stderr)
        return 2
    if not arguments.library.is_file():
        print(f"{arguments.library} does not exist: build clpool first", file=sys.stderr)
        return 2
    package.import_with(arguments.library)
    agreed = [compare_with(name, arguments) for name in names]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
