"""Compares Python's names and the commands' flags with names.txt, or records them there.

Usage: names.py COMMAND [--record], with the benchmark beside COMMAND

A line has a name, then words that must all stay. More names and words are compatible.
"""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import clpool
import clpool.torch

RECORD = Path(__file__).with_name("names.txt")


def python_words(member):
    if inspect.isclass(member):
        return [f".{field}" for field in getattr(member, "__dataclass_fields__", ())]
    parameters = inspect.signature(member).parameters.values()
    words = [f"needs:{sum(each.default is each.empty for each in parameters)}"]
    for position, each in enumerate(parameters):
        place = "" if each.kind == each.KEYWORD_ONLY else f"{position}:"
        default = "" if each.default is each.empty else f"={each.default}".replace(" ", "")
        words.append(place + each.name + default)
    return words


def help_of(*words):
    return subprocess.check_output([*words, "--help"], text=True)


def flags_in(text):
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)( \S)?", text, re.M)
    return [flag + "=" * bool(value) for flag, value in flags]


def current_names(command):
    for module in (clpool, clpool.torch):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", python_words(getattr(module, name))
    yield "environment", re.findall(r"^  (CLPOOL_\w+)", help_of(command), re.M)
    for name in re.findall(r"^  ([a-z-]+)  ", help_of(command).split("Flags:")[0], re.M):
        yield name, flags_in(help_of(command, name))
    usage = help_of(f"{command}-bench")
    yield "clpool-bench", re.findall(r"clpool-bench ([a-z]+)", usage) + flags_in(usage)


if __name__ == "__main__":
    current = dict(current_names(sys.argv[1]))
    losses = []
    for name, *words in map(str.split, RECORD.read_text().splitlines()):
        if name not in current:
            losses.append(f"{name} is gone")
        elif lost := [word for word in words if word not in current[name]]:
            losses.append(f"{name} has lost {' '.join(lost)}")
    if losses:
        sys.exit("\n".join([*losses, "That would break users' scripts"]))
    if "--record" in sys.argv:
        RECORD.write_text("".join(" ".join([name, *current[name]]) + "\n" for name in current))
