"""Makes a callable, for any kind of array, from the one description of a C operation.

A description is a function with the operation's name. Its parameters are the C function's inputs
in order, annotated with the roles below, and then any that only shape the results. It is given
tensors in place of arrays, and returns descriptions of the outputs: one, a tuple, a list of parts,
or None. An output that is None is not computed. Optional parameters come last.
"""

import inspect
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_double, c_int, c_int64, pointer
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

from . import _structs as c
from ._activations import numbers_of
from ._calls import Call, HostCall, kind_for, layout
from ._library import declare_operation, lib
from ._windows import integer


@dataclass(frozen=True, eq=False)
class Role:
    """How a parameter is passed."""

    ctype: Any  # None if the C function does not take it
    schema: str  # its type in a PyTorch operator
    check: Callable[[str, Any], Any] | None = None
    is_read: bool = False
    is_list: bool = False
    is_layout: bool = False


def _sizes(_: str, values: Sequence[int] | None) -> list[int] | None:
    return None if values is None else [integer("a size", n, 0) for n in values]


def scale_of(name: str, value: float) -> float:
    """The library would read 0 as its default."""
    if float(value) == 0:
        raise ValueError(f"{name} is 0; it must be above 0")
    return float(value)


def _required(name: str, array: Any) -> Any:
    if array is None:
        raise TypeError(f"{name} must be an array, not NoneType")
    return array


def _listed(_: str, arrays: Sequence[Any]) -> list[Any]:
    return list(arrays)


_TENSOR = POINTER(c.Tensor)

Input = Annotated[c.Tensor, Role(_TENSOR, "Tensor", _required, is_read=True)]
OptionalInput = Annotated[c.Tensor | None, Role(_TENSOR, "Tensor?", is_read=True)]
Inputs = Annotated[list[c.Tensor], Role(_TENSOR, "Tensor[]", _listed, is_read=True, is_list=True)]
OptionalInputs = Annotated[
    list[c.Tensor | None], Role(_TENSOR, "Tensor?[]", _listed, is_read=True, is_list=True)
]
# These two are an array that is not read, or its layout(). The C function takes only an Outline.
Outline = Annotated[c.Tensor, Role(_TENSOR, "SymInt[]", is_layout=True)]
Like = Annotated[c.Tensor, Role(None, "SymInt[]", is_layout=True)]
Window = Annotated[c.Window, Role(POINTER(c.Window), "str")]
Axis = Annotated[
    int, Role(POINTER(c.Partition), "int", lambda name, n: integer(name, n, -(2**31), bits=32))
]
Count = Annotated[int, Role(c_int64, "int", lambda name, n: integer(name, n, 1))]
Enum = Annotated[int, Role(c_int, "int")]
Real = Annotated[float, Role(c_double, "float", lambda _, value: float(value))]
Scale = Annotated[float, Role(None, "float", scale_of)]
Size = Annotated[Sequence[int] | None, Role(None, "int[]?", _sizes)]
Type = Annotated[int, Role(None, "int")]  # a position in DTYPES
Flag = Annotated[bool, Role(None, "bool", lambda _, value: bool(value))]
OptionalType = Annotated[int | None, Role(None, "int?")]
# These two are found by the names `activation` and `residual`, and go into the launch's epilogue.
Activation = Annotated[Sequence[float] | None, Role(None, "float[]?", numbers_of)]
Residual = Annotated[c.Tensor | None, Role(None, "Tensor?", is_read=True)]

OPERATIONS: list["Operation"] = []


def each(function: Callable[[Any], Any], value: Any) -> Any:
    """Maps a value, or those in a list or tuple. None stays."""
    if type(value) in (list, tuple):
        return type(value)([None if entry is None else function(entry) for entry in value])
    return None if value is None else function(value)


def present(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if value is not None]


def _epilogue(activation: Sequence[float] | None, residual: c.Tensor | None = None) -> c.Epilogue:
    code, alpha, beta = activation or (0, 0, 0)
    return c.Epilogue(int(code), alpha=alpha, beta=beta, residual=residual and pointer(residual))


class Operation:
    """Decorates a description. Calling the result runs the operation, and returns new arrays."""

    def __init__(self, describe: Callable[..., Any]) -> None:
        signature = inspect.signature(describe)
        self.describe, self.name, self.__doc__ = describe, describe.__name__, describe.__doc__
        self.roles: dict[str, Role] = {
            name: get_args(parameter.annotation)[1]
            for name, parameter in signature.parameters.items()
        }
        roles = list(enumerate(self.roles.values()))
        # Positions, found once because a small call's time is mostly Python's.
        self.layouts = [i for i, role in roles if role.is_layout]
        self._reads = [(i, role.is_list) for i, role in roles if role.is_read]
        self._passed = [i for i, role in roles if role.ctype]
        self._checks = [(i, list(self.roles)[i], role.check) for i, role in roles if role.check]
        self.epilogue = [
            i for i, name in enumerate(self.roles) if name in ("activation", "residual")
        ]
        self._optional = [None] * len(describe.__defaults__ or ())
        returned = signature.return_annotation
        self.gives_parts = get_origin(returned) is list
        self.output_count = (
            len(get_args(returned)) if get_origin(returned) is tuple else int(returned is not None)
        )
        # Takes the arguments by name and then the C function's, and gives the latter rewritten.
        self.marshal: Callable[..., Sequence[object]] | None = None
        # Takes the arguments before a call on host arrays. On a queue, it would have to wait.
        self.host_check: Callable[..., None] | None = None
        # Takes the arguments by name, whose sizes may be symbolic, and gives the results' shape.
        self.result_shape: Callable[..., Sequence[Any]] | None = None
        inputs = [role.ctype for role in self.roles.values() if role.ctype]
        declare_operation(self.name, *inputs, *[_TENSOR] * self.output_count)
        OPERATIONS.append(self)

    def __call__(self, *given: Any, add_to: Any = None) -> Any:
        arguments = self.checked(given)
        arrays = present([*self.inputs(arguments), add_to])
        arrays = arrays or [arguments[i] for i in self.layouts]
        return kind_for(arrays).perform(self, arguments, arrays, add_to)

    def checked(self, given: Sequence[Any]) -> list[Any]:
        arguments = [*given, *self._optional][: len(self.roles)]
        for i, name, check in self._checks:
            arguments[i] = check(name, arguments[i])
        return arguments

    def inputs(self, arguments: Sequence[Any]) -> list[Any]:
        """The arrays that are read, in one list. Those left out are None."""
        arrays: list[Any] = []
        for i, is_list in self._reads:
            arrays += arguments[i] if is_list else [arguments[i]]
        return arrays

    def tensors(self, arguments: Sequence[Any], read: Callable[[Any], c.Tensor]) -> list[Any]:
        """The arguments as the description takes them."""
        converted = list(arguments)
        for i, is_list in self._reads:
            if arguments[i] is not None:
                converted[i] = each(read, arguments[i]) if is_list else read(arguments[i])
        for i in self.layouts:
            converted[i] = layout(arguments[i])
        return converted

    def run(self, call: Call, arguments: Sequence[Any], add_to: Any = None) -> Any:
        if self.host_check and isinstance(call, HostCall):
            self.host_check(*arguments)
        results, passed = self.bind(call, arguments, add_to)
        call.run(self.name, *passed)
        return results

    def bind(self, call: Call, arguments: Sequence[Any], add_to: Any = None) -> tuple[Any, Any]:
        """Makes the arrays for the results, and the C function's arguments."""
        tensors = self.tensors(arguments, call.read)
        layouts = self.describe(*tensors)
        call.launch.accumulate = add_to is not None
        if present(fused := [tensors[i] for i in self.epilogue]):
            call.launch.epilogue = pointer(_epilogue(*fused))
        results = each(call.new, layouts) if add_to is None else add_to
        outputs = each(call.write, results)
        passed = [tensors[i] for i in self._passed]
        passed += outputs if self.output_count > 1 else [outputs] * self.output_count
        if self.marshal:
            passed = list(self.marshal(dict(zip(self.roles, tensors, strict=True)), *passed))
        return results, passed


def described(result: str, *arguments: object) -> c.Tensor:
    """Calls clpool_describe_<result>."""
    tensor = c.Tensor()
    getattr(lib, f"clpool_describe_{result}")(*arguments, tensor)
    return tensor


def c_sizes(size: Sequence[int] | None) -> Any:
    checked = _sizes("", size)
    return None if checked is None else (c_int64 * len(checked))(*checked)


def c_plane(window: c.Window, size: Sequence[int] | None) -> Any:
    if size is not None and len(size) != window.rank:
        raise ValueError(f"the size {tuple(size)} needs {window.rank} entries")
    return c_sizes(size)
