"""Compares the library's binary interface with libclpool.abi, or records it there.

Usage: abi.py LIBRARY_WITH_DEBUG_INFORMATION [--record]
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
RECORD = HERE / "libclpool.abi"
PORTABLE = """--no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs
    --no-elf-needed --no-parameter-names --type-id-style hash"""


def members(interface):
    """Each named member's struct, name and element."""
    for struct in interface.iter("class-decl"):
        for member in struct.findall("data-member"):
            yield struct, member.find("var-decl").get("name"), member


def read_interface(library):
    public = ["--headers-dir", HERE.parents[1] / "include", "--drop-private-types"]
    command = ["abidw", *PORTABLE.split(), *public, "--exported-interfaces-only", library]
    interface = ElementTree.fromstring(subprocess.check_output(command))
    if not any(members(interface)):
        sys.exit(f"{library} has no debug information")
    for struct, name, member in list(members(interface)):
        if name.startswith("reserved"):
            struct.remove(member)
    return interface


def is_compatible(interface):
    """A new member is compatible if it moves no other and leaves the size alone. abidiff would
    report it, so it is left out; the offsets and sizes that remain tell the rest."""
    recorded = {
        (struct.get("name"), name) for struct, name, _ in members(ElementTree.parse(RECORD))
    }
    for struct, name, member in list(members(interface)):
        if (struct.get("name"), name) not in recorded:
            struct.remove(member)
    with tempfile.NamedTemporaryFile() as current:
        ElementTree.ElementTree(interface).write(current.name)
        command = ["abidiff", "--no-added-syms", RECORD, current.name]
        return subprocess.run(command).returncode == 0


if __name__ == "__main__":
    interface = read_interface(sys.argv[1])
    if not is_compatible(interface):
        sys.exit("The change above would break programs that were built against clpool")
    if "--record" in sys.argv:
        RECORD.write_text(ElementTree.tostring(interface, encoding="unicode") + "\n")
