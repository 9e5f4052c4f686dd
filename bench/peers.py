"""Times PyTorch for clpool-bench, which starts this script when it is given --python.

Each line on stdin gets one line on stdout, or `error TEXT`. The first, unasked, is `ready TEXT`.

    open id=ID op=max pass=forward ...    peers NAME...    those that can run the case
    run ID NAME LAUNCHES                  ms TIME          for each launch
    close ID                              closed
"""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TextIO

ENVIRONMENT = {
    # PyTorch allocates its outputs. Unless freed memory is kept, page faults are most of its time.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(16 << 30),
    # Cached scraps of aligned blocks would keep a freed block from fitting the same request again.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
    # Threads stay awake from one call to the next, but not through clpool's turn.
    "KMP_BLOCKTIME": "1",
    "GOMP_SPINCOUNT": "100000",
}
USUAL_PEERS = {"cpu": ["pytorch", "onnxruntime"], "cuda": ["pytorch", "torch.compile", "cudnn"]}


def restart_in_environment() -> None:
    """malloc reads its settings when a process starts."""
    if not ENVIRONMENT.keys() <= os.environ.keys():
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], ENVIRONMENT | dict(os.environ)
        )


def serve(device_name: str, hardware: str, names: Sequence[str], answers: TextIO) -> None:
    # Imported only now, so that a missing PyTorch is an answer too.
    import torch
    from peer_case import Case, Unsuited
    from peer_race import milliseconds, prepare, set_up

    device = torch.device(device_name)
    try:
        print("ready", set_up(device, hardware), file=answers)
    except Unsuited as reason:
        print("ready no peers:", reason, file=answers)
        names = []
    cases = {}
    for line in sys.stdin:
        match line.split():
            case ["open", *words]:
                fields = dict(word.split("=", 1) for word in words)
                title = "{op} {pass} {layout} {dtype} {size} window {kernel}".format_map(fields)
                case = Case.parse(fields, device)
                cases[fields["id"]] = prepare(case, names, title) if names else {}
                print("peers", *cases[fields["id"]], file=answers)
            case ["run", key, name, launches]:
                print("ms", milliseconds(cases[key][name], int(launches), device), file=answers)
            case ["close", key]:
                del cases[key]
                print("closed", file=answers)
            case _:
                raise ValueError(f"unknown request {line.strip()!r}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=list(USUAL_PEERS), required=True)
    parser.add_argument("--name", default="", help="which CUDA device; default: the first")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=sorted(set().union(*USUAL_PEERS.values())),
        help="default: the device's usual ones",
    )
    args = parser.parse_args()
    restart_in_environment()

    # Whatever a library prints goes to stderr.
    with open(os.dup(1), "w", buffering=1) as answers:
        os.dup2(2, 1)
        try:
            serve(args.device, args.name, args.peers or USUAL_PEERS[args.device], answers)
        except Exception as error:
            print(f"error {type(error).__name__}:", *str(error).split(), file=answers)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
