"""Calls the layers that only the C library has, on PyTorch's CPU tensors."""

import ctypes
from ctypes import c_bool, c_double, c_int, c_int64, c_uint32, c_uint64, c_void_p

import torch
from clpool import _structs
from clpool._library import DTYPES, lib


def struct(**members):
    """The room after the members covers the reserved ones, unless that is given."""
    fields = list({**members, "reserved": members.get("reserved", c_int64 * 16)}.items())
    return type("Settings", (ctypes.Structure,), {"_fields_": fields})


Operand = struct(tensor=c_void_p, number=c_double, integer=c_int64, reserved=c_int * 0)
Reduction = struct(kind=c_int, axes=c_uint32, p=c_double, correction=c_double)
Norm = struct(eps=c_double, momentum=c_double, groups=c_int64, training=c_bool)
Loss = struct(reduction=c_int, has_ignored_label=c_bool, ignored_label=c_int64)
Random = struct(seed=c_uint64, offset=c_uint64)
Resizing = struct(mode=c_int, align_corners=c_bool, factors=c_double * 3)
Border = struct(mode=c_int, low=c_int64 * 3, value=c_double)
Parameter = struct(tensors=c_void_p * 6, reserved=c_int64 * 4)
Optimizer = struct(
    **dict.fromkeys(["learning_rate", "weight_decay"], c_double),
    step=c_int64,
    **dict.fromkeys(["momentum", "dampening", "beta1", "beta2", "eps"], c_double),
    **dict.fromkeys(["nesterov", "decoupled_weight_decay", "maximize"], c_bool),
)

lib.clpool_function_name.restype = ctypes.c_char_p
FUNCTIONS = []
while name := lib.clpool_function_name(len(FUNCTIONS)):
    FUNCTIONS.append(name.decode())

runtime = c_void_p()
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


def address(tensor):
    return None if tensor is None else ctypes.cast(view(tensor), c_void_p)


def _passed(argument):
    if isinstance(argument, torch.Tensor):
        return view(argument)
    if isinstance(argument, ctypes.Structure):
        return ctypes.byref(argument)
    return c_double(argument) if isinstance(argument, float) else argument


def call(name, *arguments, variant=None, **launch):
    passed = [_passed(argument) for argument in arguments]
    settings = _structs.Launch(variant=variant and variant.encode(), **launch)
    status = getattr(lib, f"clpool_{name}")(runtime, *passed, ctypes.byref(settings))
    message = lib.clpool_last_error()
    while _held:
        host, (memory, _views) = _held.popitem()
        lib.clpool_download(runtime, memory, host, None)
        lib.clpool_release(memory)
    assert status == 0, message


def elementwise(name, operands, y, **launch):
    described = (Operand * len(operands))()
    for slot, operand in zip(described, operands, strict=True):
        if isinstance(operand, torch.Tensor):
            slot.tensor = address(operand)
        else:
            setattr(slot, "integer" if isinstance(operand, int) else "number", operand)
    call("elementwise", FUNCTIONS.index(name), described, len(operands), y, **launch)
    return y
