"""Calls the C library's layers, on PyTorch's CPU tensors."""

import ctypes

import torch
from clpool import _structs
from clpool._library import DTYPES, FUNCTIONS, lib

runtime = ctypes.c_void_p()
_held = {}


def view(tensor):
    """Describes a tensor until the end of the next call(), in a copy of its whole storage."""
    storage = tensor.untyped_storage()
    if not runtime:
        lib.clpool_runtime_create(None, runtime)
    if storage.data_ptr() not in _held:
        memory = _structs.Tensor(dtype=DTYPES.index("uint8"), rank=1, shape=(storage.nbytes(),))
        memory.strides[0] = 1
        lib.clpool_allocate(runtime, memory)
        lib.clpool_upload(runtime, memory, storage.data_ptr(), None)
        _held[storage.data_ptr()] = memory, []
    memory, views = _held[storage.data_ptr()]
    dtype = DTYPES.index(str(tensor.dtype).removeprefix("torch."))
    place = tensor.dim(), tensor.storage_offset(), tuple(tensor.shape), tensor.stride()
    views.append((_structs.Tensor(memory.buffer, dtype, *place), tensor))
    return ctypes.pointer(views[-1][0])


def call(name, *arguments, variant=None, **launch):
    passed = [view(each) if isinstance(each, torch.Tensor) else each for each in arguments]
    settings = _structs.Launch(variant=variant and variant.encode(), **launch)
    try:
        getattr(lib, f"clpool_{name}")(runtime, *passed, settings)
    finally:
        while _held:
            host, (memory, _views) = _held.popitem()
            lib.clpool_download(runtime, memory, host, None)
            lib.clpool_release(memory)


def elementwise(name, operands, y, **launch):
    described = (_structs.Operand * len(operands))()
    for slot, operand in zip(described, operands, strict=True):
        if isinstance(operand, torch.Tensor):
            slot.tensor = view(operand)
        else:
            setattr(slot, "integer" if isinstance(operand, int) else "number", operand)
    call("elementwise", FUNCTIONS.index(name), described, len(operands), y, **launch)
    return y
