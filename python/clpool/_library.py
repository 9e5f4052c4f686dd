"""Loads the C library and declares its functions. ctypes releases the GIL during each of them."""

import ctypes
import itertools
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from . import _structs as c

_FILE = {"win32": "libclpool.dll", "darwin": "libclpool.dylib"}.get(sys.platform, "libclpool.so")

# What to do, by a part of the system's error. Windows does not say which library it lacks.
_REMEDIES = {
    "libOpenCL": "Install OpenCL's loader; on Debian or Ubuntu: apt-get install "
    "ocl-icd-libopencl1. Then install a driver. Intel's is "
    "intel-opencl-icd (on Debian 13, from Intel's compute-runtime). NVIDIA's is nvidia-opencl-icd "
    "(Debian's non-free) or libnvidia-compute-* (Ubuntu). AMD's is rocm-opencl-icd or "
    "mesa-opencl-icd. pocl-opencl-icd runs on the CPU",
    "libclblast": "Install CLBlast; on Debian or Ubuntu: apt-get install libclblast1",
    "libclpool.dll": "Install the graphics driver from AMD, Intel or NVIDIA, which has OpenCL.dll. "
    "If clpool was built with CLBlast, put that DLL beside libclpool.dll",
}


class Error(RuntimeError):
    """A call that the library refused, or that failed. `status` is a name from clpool/base.h."""

    __module__ = "clpool"

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


def _load() -> ctypes.CDLL:
    # An editable install keeps the library in a second folder of the package.
    paths = [Path(folder, _FILE) for folder in sys.modules["clpool"].__path__]
    path = next(filter(Path.exists, paths), None)
    try:
        return ctypes.CDLL(str(path or paths[0]))
    except OSError as error:
        remedies = (remedy for part, remedy in _REMEDIES.items() if path and part in str(error))
        remedy = next(remedies, "Install clpool with pip, which builds that library")
        raise ImportError(f"clpool cannot be loaded: {error}. {remedy}") from None


def _raise_on_failure(status: int, *_: object) -> int:
    if status:
        message = lib.clpool_last_error().decode(errors="replace")
        raise Error(message, lib.clpool_status_name(status).decode())
    return status


_STATUS = object()
_T, _W, _P, _L = (POINTER(struct) for struct in (c.Tensor, c.Window, c.Partition, c.Launch))
_SIZES = POINTER(c_int64)

# The result's type, then the arguments'. Operations add their own.
SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "last_error": [c_char_p],
    "status_name": [c_char_p, c_int],
    "dtype_name": [c_char_p, c_int],
    "dtype_size": [c_size_t, c_int],
    "framework_name": [c_char_p, c_int],
    "index_format_name": [c_char_p, c_int],
    "activation_name": [c_char_p, c_int],
    "function_name": [c_char_p, c_int],
    "check_name": [c_char_p, c_int],
    "verdict_name": [c_char_p, c_int],
    "list_devices": [_STATUS, POINTER(c.Device), c_size_t, POINTER(c_size_t)],
    "runtime_create": [_STATUS, POINTER(c.Options), POINTER(c_void_p)],
    "runtime_destroy": [None, c_void_p],
    "runtime_device": [POINTER(c.Device), c_void_p],
    "finish": [_STATUS, c_void_p],
    "tuning_save": [_STATUS, c_void_p],
    "allocate": [_STATUS, c_void_p, _T],
    "wrap": [_STATUS, c_void_p, _T, c_void_p],
    "upload": [_STATUS, c_void_p, _T, c_void_p, _L],
    "download": [_STATUS, c_void_p, _T, c_void_p, _L],
    "release": [None, _T],
    "borrow": [_STATUS, c_void_p, _T, c_void_p],
    "give_back": [c_int, c_void_p, _T],  # unchecked, so that it runs no Python
    "memory_info": [_STATUS, c_void_p, POINTER(c.MemoryUsage)],
    "memory_reset_peaks": [_STATUS, c_void_p],
    "memory_trim": [_STATUS, c_void_p],
    "tensor_like": [c.Tensor, _T, c_int, _SIZES],
    "tensor_bytes": [c_int64, _T],
    "window_like": [_STATUS, _W, c_int, c_int],
    "framework_accepts": [_STATUS, c_int, c_int, _W, _SIZES],
    "pytorch_equivalent": [_STATUS, c_int, _W, _SIZES, _W],
    "describe_pooled": [_STATUS, _W, _T, _T],
    "describe_indices": [_STATUS, _W, _T, _T],
    "describe_unpooled": [_STATUS, _W, _T, _SIZES, _T],
    "describe_parts": [_STATUS, _P, _T, _SIZES, _T],
    "describe_joined": [_STATUS, _P, _T, _T],
    "describe_convolved": [_STATUS, _W, c_int64, _T, _T, _T],
    "describe_conv_transposed": [_STATUS, _W, c_int64, _T, _T, _SIZES, _T],
    "describe_roi": [_STATUS, POINTER(c.Roi), _T, _T, _T],
    "check_layer": [
        _STATUS,
        c_void_p,
        POINTER(c.Layer),
        POINTER(c.CheckOptions),
        POINTER(c.CheckReport),
    ],
    "format_check_report": [c_size_t, POINTER(c.CheckReport), c_char_p, c_size_t],
}

_NORM, _LOSS, _RANDOM = POINTER(c.Norm), POINTER(c.Loss), POINTER(c.Random)
# The operations that only tensors on a device reach, as for declare_operation().
LAYERS: dict[str, list[Any]] = {
    "elementwise": [c_int, POINTER(c.Operand), c_int, _T],
    "reduce": [POINTER(c.Reduction), *[_T] * 3],
    "batch_norm": [_NORM, *[_T] * 8],
    "batch_norm_backward": [_NORM, *[_T] * 8],
    "group_norm": [_NORM, *[_T] * 6],
    "group_norm_backward": [_NORM, *[_T] * 8],
    "softmax": [c_int, _T, _T],
    "log_softmax": [c_int, _T, _T],
    "softmax_backward": [c_int, *[_T] * 3],
    "log_softmax_backward": [c_int, *[_T] * 3],
    "cross_entropy": [_LOSS, *[_T] * 5],
    "cross_entropy_backward": [_LOSS, *[_T] * 5],
    "gather": [c_int, *[_T] * 3],
    "gather_backward": [c_int, *[_T] * 3],
    "matmul": [_T] * 4,
    "resize": [POINTER(c.Resizing), _T, _T],
    "resize_backward": [POINTER(c.Resizing), _T, _T],
    "pad": [POINTER(c.Border), _T, _T],
    "pad_backward": [POINTER(c.Border), _T, _T],
    "uniform": [_RANDOM, c_double, c_double, _T],
    "normal": [_RANDOM, c_double, c_double, _T],
    "bernoulli": [_RANDOM, c_double, _T, _T],
    "dropout": [_RANDOM, c_double, *[_T] * 3],
    "sgd": [POINTER(c.Optimizer), POINTER(c.Parameter), c_int],
    "adam": [POINTER(c.Optimizer), POINTER(c.Parameter), c_int],
}


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(lib, f"clpool_{name}")
    function.argtypes = arguments
    function.restype = c_int if result is _STATUS else result
    if result is _STATUS:
        function.errcheck = _raise_on_failure


def declare_operation(name: str, *arguments: Any) -> None:
    """`arguments` are those between the runtime and the launch settings."""
    SIGNATURES[name] = [_STATUS, c_void_p, *arguments, _L]
    _declare(name, *SIGNATURES[name])


lib = _load()
for _name, _signature in SIGNATURES.items():
    _declare(_name, *_signature)
for _name, _signature in LAYERS.items():
    declare_operation(_name, *_signature)


def _names(enum: str) -> list[str]:
    names = map(getattr(lib, f"clpool_{enum}_name"), itertools.count())
    return [name.decode() for name in itertools.takewhile(bool, names)]


DTYPES = _names("dtype")
FRAMEWORKS = _names("framework")
INDEX_FORMATS = _names("index_format")
ACTIVATIONS = _names("activation")
FUNCTIONS = _names("function")
CHECKS = _names("check")
VERDICTS = _names("verdict")
