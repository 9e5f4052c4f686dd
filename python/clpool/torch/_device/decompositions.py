"""Operators that PyTorch's own decompositions make of native ones."""

import functools
from typing import Any

from torch import Tensor

from .._internals import decomposition
from .dispatch import native, overload, require
from .memory import holds

_WITH_GRADIENTS = """
    mse_loss smooth_l1_loss huber_loss binary_cross_entropy soft_margin_loss softplus mish glu
    _prelu_kernel logit
"""
_OTHERS = """
    log_sigmoid_forward log_sigmoid_backward hardshrink softshrink threshold nan_to_num frac
    xlogy.Tensor tril triu roll trace channel_shuffle pixel_shuffle pixel_unshuffle aminmax
    count_nonzero.dim_IntList nansum addr index_fill.int_Scalar index_fill.int_Tensor
    index_copy take embedding_dense_backward unfold_backward im2col col2im
    _weight_norm_interface linalg_cross renorm logaddexp
"""


def _decomposed(name: str, *args: Any, **kwargs: Any) -> Any:
    # Or the warning would name one of its parts.
    require(all(holds(each.dtype) for each in args if isinstance(each, Tensor)))
    return decomposition(overload(name))(*args, **kwargs)


for _name in _OTHERS.split() + [n + s for n in _WITH_GRADIENTS.split() for s in ("", "_backward")]:
    native(_name)(functools.partial(_decomposed, _name))
