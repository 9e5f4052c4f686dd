"""Loads the C library and declares its functions. ctypes releases the GIL during each of them."""

import ctypes
import itertools
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from . import _structs as c

_SYSTEM_PACKAGES = {"libOpenCL": "ocl-icd-libopencl1", "libclblast": "libclblast1"}


class Error(RuntimeError):
    """A call that the library refused, or that failed. `status` is a name from clpool/base.h."""

    __module__ = "clpool"

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


def _load() -> ctypes.CDLL:
    # An editable install keeps the library in a second folder of the package.
    paths = [Path(folder, "libclpool.so") for folder in sys.modules["clpool"].__path__]
    try:
        return ctypes.CDLL(str(next(filter(Path.exists, paths), paths[0])))
    except OSError as error:
        remedy = "Install clpool with pip, which builds that library"
        for library, package in _SYSTEM_PACKAGES.items():
            if library in str(error):
                remedy = f"Install {library}; on Debian or Ubuntu: apt-get install {package}"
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


def _names(enum: str) -> list[str]:
    names = map(getattr(lib, f"clpool_{enum}_name"), itertools.count())
    return [name.decode() for name in itertools.takewhile(bool, names)]


DTYPES = _names("dtype")
FRAMEWORKS = _names("framework")
INDEX_FORMATS = _names("index_format")
ACTIVATIONS = _names("activation")
CHECKS = _names("check")
VERDICTS = _names("verdict")
