"""cuDNN's own pooling calls, which PyTorch does not use, on the library that PyTorch loads."""

import ctypes
import functools
import weakref
from collections.abc import Sequence
from ctypes import byref, c_double, c_float, c_int, c_void_p
from dataclasses import dataclass

import torch
from peer_case import Case, Sizes, Unsuited
from peer_torch import Layer, Run, pooled_shape
from torch import Tensor

# From cudnnDataType_t, cudnnPoolingMode_t and cudnnNanPropagation_t.
DATA_TYPES = {torch.float32: 0, torch.float64: 1, torch.float16: 2, torch.bfloat16: 9}
MAX, AVERAGE_WITH_PADDING, AVERAGE_WITHOUT_PADDING, MAX_DETERMINISTIC = range(4)
PROPAGATE_NAN = 1


@functools.cache
def library() -> ctypes.CDLL:
    cudnn = ctypes.CDLL("libcudnn.so.9")
    cudnn.cudnnGetErrorString.restype = ctypes.c_char_p
    return cudnn


def call(name: str, *arguments: object) -> None:
    """A Python int is passed as a C int, so addresses must be c_void_p."""
    if status := getattr(library(), name)(*arguments):
        raise Unsuited(f"{name} gave {library().cudnnGetErrorString(status).decode()}")


@functools.cache
def handle() -> c_void_p:
    """On the default stream, as PyTorch is."""
    made = c_void_p()
    call("cudnnCreate", byref(made))
    return made


class Descriptor(c_void_p):
    def __init__(self, kind: str, settings: Sequence[int], *arrays: Sequence[int]) -> None:
        call(f"cudnnCreate{kind}Descriptor", byref(self))
        weakref.finalize(self, call, f"cudnnDestroy{kind}Descriptor", c_void_p(self.value))
        count = len(arrays[0])
        in_c = [(c_int * count)(*array) for array in arrays]
        call(f"cudnnSet{kind}NdDescriptor", self, *settings, count, *in_c)


def described(tensor: Tensor) -> tuple[Descriptor, c_void_p]:
    if tensor.numel() >= 1 << 31:
        raise Unsuited("it counts elements in 32 bits")
    descriptor = Descriptor("Tensor", [DATA_TYPES[tensor.dtype]], tensor.shape, tensor.stride())
    return descriptor, c_void_p(tensor.data_ptr())


@dataclass(frozen=True)
class Launch:
    """Holds the tensors whose addresses are among the arguments. The first is the result."""

    name: str
    arguments: Sequence[object]
    tensors: Sequence[Tensor]

    def __call__(self) -> Sequence[Tensor]:
        call(self.name, *self.arguments)
        return self.tensors[:1]


def window_of(case: Case) -> tuple[Sizes, Sizes, Sizes]:
    """The kernel, the padding and the stride."""
    if case.op in ("max", "avg"):
        return case.kernel, case.pad, case.stride
    if not case.op.startswith("adaptive"):
        raise Unsuited("PyTorch's row is cuDNN's" if case.op == "conv" else f"it has no {case.op}")
    steps = [divmod(size, count) for size, count in zip(case.size, case.kernel, strict=True)]
    if any(rest for _, rest in steps):
        raise Unsuited("it has no windows of uneven sizes")
    kernel = [step for step, _ in steps]
    return kernel, [0] * case.rank, kernel


def cudnn_ways(case: Case, layer: Layer) -> Sequence[Run]:
    window = window_of(case)
    (x,) = layer.inputs
    y = case.empty(pooled_shape(layer.forward, x))
    scalar = c_double if case.dtype == torch.float64 else c_float
    one, zero = byref(scalar(1)), byref(scalar(0))

    def way(mode: int) -> Run:
        start = handle(), Descriptor("Pooling", [mode, PROPAGATE_NAN], *window), one
        forward = Launch(
            "cudnnPoolingForward", [*start, *described(x), zero, *described(y)], [y, x]
        )
        if not layer.gradients:
            return forward
        forward()
        (gy,), gx = layer.gradients, case.empty(x.shape)
        arguments = [*start, *described(y), *described(gy), *described(x), zero, *described(gx)]
        return Launch("cudnnPoolingBackward", arguments, [gx, y, gy, x])

    if case.op.endswith("max"):
        return [way(MAX), way(MAX_DETERMINISTIC)]
    return [way(AVERAGE_WITHOUT_PADDING if case.has("exclude_pad") else AVERAGE_WITH_PADDING)]
