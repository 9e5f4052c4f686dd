"""The declarations in Python agree with the C headers."""

import ctypes
import inspect
import pickle
import re
import subprocess
from pathlib import Path

import clpool
from clpool import _library, _operation, _structs

INCLUDE = Path(__file__).parents[2] / "include"


def facts():
    """C expressions, and the values that Python assumes for them."""
    for name, value in vars(_structs).items():
        if name.isupper() and isinstance(value, int):
            yield f"CLPOOL_{name}", value
        elif inspect.isclass(value) and ctypes.Structure in value.__bases__:
            struct = "clpool" + re.sub("[A-Z]", r"_\g<0>", name).lower()
            yield f"sizeof({struct})", ctypes.sizeof(value)
            for member, kind in value._fields_:
                yield f"offsetof({struct}, {member})", getattr(value, member).offset
                yield f"sizeof((({struct} *)0)->{member})", ctypes.sizeof(kind)
    for position, role in enumerate(_structs.ROLES):
        yield f"CLPOOL_ROLE_{role.upper()}", position


def prototypes():
    text = "".join(header.read_text() for header in INCLUDE.glob("clpool/*.h"))
    for result, name, arguments in re.findall(
        r"^CLPOOL_API (.*?)clpool_(\w+)\(([^)]*)\);", text, re.M
    ):
        yield name, [result, *([] if arguments == "void" else arguments.split(","))]


def c_passing(declaration):
    if "*" in declaration or "cl_command_queue" in declaration:
        return "pointer"
    word = declaration.split()[0]
    plain = {"double": "d", "int64_t": "l", "size_t": "L", "void": None, "clpool_tensor": "tensor"}
    return plain.get(word, "i")


def python_passing(kind):
    if kind is None:
        return None
    if kind is _structs.Tensor:
        return "tensor"
    return kind._type_ if kind._type_ in ("d", "l", "L", "i") else "pointer"


def test_structs_and_constants_match_the_headers():
    assertions = [f'_Static_assert({fact} == {value}, "{fact}");' for fact, value in facts()]
    assert len(assertions) > 200
    source = "\n".join(["#include <clpool/clpool.h>", *assertions])
    command = ["cc", "-fsyntax-only", f"-I{INCLUDE}", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_signatures_match_the_headers():
    declared = dict(prototypes())
    for name in _library.SIGNATURES:
        function = getattr(_library.lib, f"clpool_{name}")
        found = map(python_passing, [function.restype, *function.argtypes])
        assert list(found) == list(map(c_passing, declared[name])), name


def test_every_operation_is_bound():
    operations = {name for name, parts in prototypes() if "clpool_launch" in parts[-1]}
    described = {each.name for each in _operation.OPERATIONS}
    assert operations == {"upload", "download", *described, *_library.LAYERS}


def test_public_functions_are_documented_and_can_be_sent_to_workers():
    for name in clpool.__all__:
        member = getattr(clpool, name)
        assert member.__name__ == name
        assert member.__doc__
        assert pickle.loads(pickle.dumps(member)) is member
