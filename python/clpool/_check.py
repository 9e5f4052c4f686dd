"""The layer checker, for Python callables on NumPy arrays."""

import ctypes
from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _structs as c
from ._calls import aligned_empty, layout, shape_of
from ._library import CHECKS, DTYPES, VERDICTS, lib
from ._runtime import current_runtime, uses_driver
from ._windows import integer

_Pass = Callable[..., Any]


@dataclass(frozen=True)
class CheckResult:
    """One check's outcome: "passed", "failed", "inconclusive" or "skipped".

    `element`, `expected` and `actual` describe the first failure, as far as they are known.
    """

    verdict: str
    message: str
    element: tuple[int, ...] | None
    expected: float
    actual: float


@dataclass(frozen=True)
class CheckReport:
    """True if no check failed or was inconclusive. Prints as a line per check."""

    passed: bool
    results: dict[str, CheckResult]
    calls: int
    _text: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._text


def _as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def _blank(tensor: c.Tensor) -> Any:
    strides = tuple(tensor.strides[: tensor.rank])
    return aligned_empty(DTYPES[tensor.dtype], shape_of(tensor), strides)


def _arranged(array: Any, tensor: c.Tensor) -> Any:
    copy = _blank(tensor)
    copy[...] = array
    return copy


class _Adapter:
    """Runs the callables on host copies of the checker's tensors."""

    def __init__(self, input_count: int, output_count: int) -> None:
        self._counts = {"x": input_count, "y": output_count}
        self._error: BaseException | None = None
        self._servers: list[Any] = []

    def _tensors(self, call: c.LayerCall, role: str) -> list[c.Tensor]:
        return [getattr(call, role)[i] for i in range(self._counts[role[-1]])]

    @staticmethod
    def _is_absent(role: str, tensor: c.Tensor) -> bool:
        return len(role) > 1 and not tensor.buffer and 0 not in shape_of(tensor)

    def _load(self, call: c.LayerCall, role: str) -> list[Any]:
        arrays = []
        for tensor in self._tensors(call, role):
            array = None if self._is_absent(role, tensor) else _blank(tensor)
            if array is not None:
                lib.clpool_download(call.runtime, tensor, array.ctypes.data, None)
            arrays.append(array)
        return arrays

    def _store(self, call: c.LayerCall, role: str, arrays: Sequence[Any]) -> None:
        tensors = self._tensors(call, role)
        if len(arrays) > len(tensors) or (len(arrays) < len(tensors) and role != "y"):
            raise ValueError(f"the layer returned {len(arrays)} {role}, not {len(tensors)}")
        for tensor, array in zip(tensors, arrays, strict=False):
            if self._is_absent(role, tensor):
                continue
            if array is None:
                array = np.zeros(shape_of(tensor), DTYPES[tensor.dtype])
            found = layout(array)
            if (found.dtype, shape_of(found)) == (tensor.dtype, shape_of(tensor)):
                copy = _arranged(array, tensor)
                lib.clpool_upload(call.runtime, tensor, copy.ctypes.data, None)
            else:
                tensor.dtype, tensor.rank, tensor.shape = found.dtype, found.rank, found.shape

    def _run(
        self, call: c.LayerCall, function: _Pass, given: Sequence[str], results: Sequence[str]
    ) -> None:
        arguments = {role: self._load(call, role) for role in given}
        returned = function(*(array for arrays in arguments.values() for array in arrays))
        # So that the checker sees what the callable did to its arguments.
        for role, arrays in arguments.items():
            self._store(call, role, arrays)
        returned = _as_list(returned)
        for role in results[:-1]:
            count = self._counts[role[-1]]
            self._store(call, role, returned[:count])
            returned = returned[count:]
        self._store(call, results[-1], returned)

    def _serve(self, function: _Pass, given: str, results: str) -> Generator[int, Any, None]:
        """Takes calls until it is sent None, and gives their statuses.

        ctypes prints what a callback raises, and goes on. Ctrl-C during the library's own work is
        raised at the callback's first step, and only a generator can take that inside a `try`.
        """
        try:
            while call := (yield 0):
                self._run(call.contents, function, given.split(), results.split())
        except GeneratorExit:
            raise
        except BaseException as error:
            self._error = error
            yield c.INVALID_ARGUMENT

    def callback(self, function: _Pass | None, given: str, results: str) -> Any:
        if function is None:
            return c.LayerCallback()
        server = self._serve(function, given, results)
        self._servers.append(server)
        next(server)
        self._raise_any_error()
        return c.LayerCallback(server.send)

    def _raise_any_error(self) -> None:
        if self._error is not None:
            raise self._error from self._error.__cause__

    @uses_driver
    def check(self, layer: c.Layer, options: c.CheckOptions) -> c.CheckReport:
        runtime, report = current_runtime(), c.CheckReport()
        try:
            lib.clpool_check_layer(runtime.handle, layer, options, report)
        finally:
            for server in self._servers:
                if server.gi_frame is None:  # interrupted again, before it could give a status
                    raise KeyboardInterrupt
                next(server, None)
            self._raise_any_error()
        return report


def _report(report: c.CheckReport, ranks: dict[str, list[int]]) -> CheckReport:
    results = {}
    for name, result in zip(CHECKS, report.results, strict=False):
        element = None
        if result.has_element:
            rank = ranks[c.ROLES[result.role][-1]][result.tensor]
            element = tuple(result.element[:rank])
        verdict, message = VERDICTS[result.verdict], result.message.decode(errors="replace")
        results[name] = CheckResult(verdict, message, element, result.expected, result.actual)
    text = ctypes.create_string_buffer(c.CHECK_REPORT_TEXT_SIZE)
    lib.clpool_format_check_report(report, text, len(text))
    return CheckReport(report.passed, results, report.calls, text.value.decode(errors="replace"))


def check_layer(
    forward: _Pass,
    inputs: Any,
    backward: _Pass | None = None,
    double_backward: _Pass | None = None,
    *,
    inference: _Pass | None = None,
    parameters: Collection[int] = (),
    no_gradient: Collection[int] = (),
    mixes_samples: bool = False,
    piecewise_linear: bool = False,
    seed: int = 0,
    roundoff: float | None = None,
    directions: int = 3,
    exhaustive: bool = False,
) -> CheckReport:
    """Tests a layer at `inputs`, an array or a tuple of them, and says what is wrong with it.

        forward(*x) -> y                     inference(*x) -> the leading ones of y
        backward(*gy, *x) -> gx              double_backward(*ggx, *gy, *x) -> (*ggy, *hx)

    Each returns an array or a tuple. Gradients of integers, and of the inputs at the positions in
    `no_gradient`, are None. `parameters` are the positions of inputs that have no batch axis. A
    `piecewise_linear` layer's double_backward returns only ggy.
    """
    x = [_arranged(array, layout(array)) for array in _as_list(inputs)]
    if not {*parameters, *no_gradient} <= set(range(len(x))):
        raise ValueError(f"parameters and no_gradient must be positions among the {len(x)} inputs")

    def outputs_of(function: _Pass) -> list[c.Tensor]:
        return [layout(y) for y in _as_list(function(*(array.copy("K") for array in x)))]

    y = outputs_of(forward)
    inferred = len(outputs_of(inference)) if inference else len(y)
    adapter = _Adapter(len(x), len(y))
    layer = c.Layer(
        inputs=(c.LayerTensor * len(x))(),
        outputs=(c.LayerTensor * len(y))(),
        input_count=len(x),
        output_count=len(y),
        forward=adapter.callback(forward, "x", "y"),
        inference=adapter.callback(inference, "x", "y"),
        backward=adapter.callback(backward, "gy x", "gx"),
        double_backward=adapter.callback(
            double_backward, "ggx gy x", "ggy" if piecewise_linear else "ggy hx"
        ),
        mixes_samples=mixes_samples,
        piecewise_linear=piecewise_linear,
    )
    for i, array in enumerate(x):
        layer.inputs[i] = c.LayerTensor(
            description=layout(array),
            values=array.ctypes.data,
            is_parameter=i in parameters,
            no_gradient=i in no_gradient,
        )
    for i, description in enumerate(y):
        layer.outputs[i] = c.LayerTensor(description=description, training_only=i >= inferred)
    options = c.CheckOptions(
        seed=integer("seed", seed, 0),
        roundoff=roundoff or 0,
        directions=integer("directions", directions, 1, bits=32),
        exhaustive=exhaustive,
    )
    report = adapter.check(layer, options)
    return _report(report, {"x": [array.ndim for array in x], "y": [each.rank for each in y]})
