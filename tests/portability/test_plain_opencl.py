"""The kernels keep to what any compiler takes. WRITE_PROGRAMS names that program."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
KERNELS = HERE.parent.parent / "kernels"
CLANG = ["clang-15", "-x", "cl", "--target=spir64", "-o", "-"]

WIDTH = "(2|3|4|8|16)"
# What OpenCL C 1.2 reserves and does not define, and the keywords and types that later ones add.
RESERVED = re.compile(
    rf"\b(quad{WIDTH}?|(bool|half){WIDTH}|(float|double){WIDTH}x{WIDTH}|complex|imaginary"
    r"|long (long|double)|pipe|generic|uniform|(queue|ndrange|clk_event|reserve_id)_t"
    r"|memory_(order|scope)|atomic_(u?int|u?long|float|double|flag))\b"
)
NOT_PLAIN = re.compile(r"\b(__builtin\w*|__asm\w*|__typeof\w*|fma|\w*vector_(size|type|width))\b")


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Those of every variant, with the options that Mesa gets."""
    folder = tmp_path_factory.mktemp("programs")
    output_of(HERE / "mesa.sh", "gpu", os.environ["WRITE_PROGRAMS"], folder, "float32", "forced")
    return [(source, f"@{source.with_suffix('.options')}") for source in folder.glob("*.cl")]


def bare_copies(source, *options):
    """The lines that copy a struct outside COPY(). All of a macro has its name's location."""
    flags = "-O0 -S -emit-llvm -gline-tables-only"
    flags += " -Xclang -disable-llvm-passes -Xclang -opaque-pointers"
    code = output_of(*CLANG, *flags.split(), source, *options)
    places = dict(re.findall(r"^(!\d+) = !DILocation\((line: \d+, column: \d+)", code, re.M))

    def places_of(function):
        return {places[n] for n in re.findall(rf"call .*@{function}.*!dbg (!\d+)", code)}

    lines = source.read_text().splitlines()
    bare = places_of(r"llvm\.memcpy\.p\d\.p0") - places_of("keep_stores")
    return {lines[int(re.findall(r"\d+", place)[0]) - 1].strip() for place in bare}


def test_no_name_is_reserved():
    for path in KERNELS.rglob("*.*"):
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
        assert not RESERVED.search(code), path


def test_every_kernel_is_checked(programs):
    checked = {source.name.split(".")[2] for source, _ in programs}
    assert checked == {path.stem for path in KERNELS.rglob("*.cl")}


def test_an_opening_comment_lists_the_macros_that_its_kernel_reads(programs):
    """Those up to THROUGH_NIR are every program's."""
    for source, _ in programs:
        text = source.read_text()
        options = source.with_suffix(".options").read_text().partition("THROUGH_NIR")[2]
        read = re.findall(r"\w+", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL))
        listed = re.findall(r"\w+", text.partition("*/")[0].partition("Macros:")[2])
        assert set(re.findall(r"-D(\w+)", options)) & set(read) <= set(listed), source.name


def test_an_unknown_compiler_gets_no_built_in_and_no_slow_fma(programs):
    for program in programs:
        assert not NOT_PLAIN.findall(output_of(*CLANG, "-E", "-cl-no-stdinc", *program)), program


def test_structs_are_copied_only_as_mesa_can(programs):
    """See COPY() in kernels/lib/compiler.h."""
    assert not set().union(*(bare_copies(*program) for program in programs))


def test_a_bare_copy_is_noticed(tmp_path):
    source = tmp_path / "k.cl"
    source.write_text(f"""#include "{KERNELS}/lib/compiler.h"
        kernel void k(global int *o) {{
            struct {{ int a, b; }} s = {{*o}},
                t = COPY(s),
                u = t;
            *o = u.a;
        }}""")
    assert bare_copies(source, "-DTHROUGH_NIR=1") == {"u = t;"}
