"""Learns the type of an operator's result, and its refusals, from the CPU's on tiny tensors."""

import functools
from typing import Any

import torch
from torch import Tensor

from .._internals import Overload


def example(key: Any) -> Any:
    """A tensor's (type, shape, strides) gives a tiny one, and a number's type gives a number."""
    if type(key) is tuple and key and isinstance(key[0], torch.dtype):
        return torch.ones([min(length, 2) for length in key[1]], dtype=key[0], device="cpu")
    return key(1) if isinstance(key, type) else key


@functools.lru_cache(maxsize=1024)
def _result_type(op: Overload, args: tuple[Any, ...], kwargs: tuple[Any, ...]) -> torch.dtype:
    result = op(*map(example, args), **dict(kwargs))
    dtype: torch.dtype = (result if isinstance(result, Tensor) else result[0]).dtype
    return dtype


def result_type(op: Overload, x: Tensor, *args: Any, **kwargs: Any) -> torch.dtype:
    """For an operator with one tensor, and settings that do not depend on its lengths."""
    tiny = x.dtype, tuple([min(length, 2) for length in x.shape])
    settings = [tuple(value) if isinstance(value, list) else value for value in args]
    return _result_type(op, (tiny, *settings), tuple(kwargs.items()))
