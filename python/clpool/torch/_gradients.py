"""Each operator's gradients, in terms of other operators. Names are those of the descriptions."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from .. import _conv_operations as conv
from .. import _pool_operations as pool
from .. import _split_operations as split
from .._library import DTYPES
from .._operation import Operation
from ._kernels import type_name
from ._operators import GRADIENTS, Gradient, Saved, call
from ._tensors import order_for

_Named = dict[str, Any]


def _keep(*names: str) -> Callable[..., _Named]:
    return lambda s, _: {name: getattr(s, name) for name in names}


def _linear(operation: Operation, source: str, transpose: Operation, *kept: str) -> None:
    """For an operation that is linear in `source`. What `transpose` lacks is the source's shape."""

    def inputs(s: Saved, gradient: Tensor) -> _Named:
        shape = getattr(s, source)
        known = {"window": s.window, **{name: getattr(s, name) for name in kept}}
        known = {"x": shape, "size": shape[-s.window.rank :]} | known
        return {source: s.call(transpose, *(known.get(name, gradient) for name in transpose.roles))}

    GRADIENTS[operation] = Gradient(inputs, _keep(*kept))


def _transposes(backward: Operation, double_backward: Operation, *kept: str) -> None:
    """Each is the other's gradient, so there is no highest order."""
    for one, other in (backward, double_backward), (double_backward, backward):
        source = next(name for name, role in one.roles.items() if role.is_read and name not in kept)
        _linear(one, source, other, *kept)


_linear(pool.avg_pool, "x", pool.avg_pool_backward)
_linear(pool.sum_pool, "x", pool.sum_pool_backward)
_linear(pool.max_unpool, "y", pool.max_unpool_backward, "indices")
_transposes(pool.avg_pool_backward, pool.avg_pool_double_backward)
_transposes(pool.sum_pool_backward, pool.sum_pool_double_backward)
_transposes(pool.max_unpool_backward, pool.max_unpool_double_backward, "indices")
_transposes(pool.max_pool_backward, pool.max_pool_double_backward, "indices")
_transposes(pool.max_pool_backward_from_values, pool.max_pool_double_backward_from_values, "x", "y")


def _max_pool(s: Saved, gy: Tensor, _: None) -> _Named:
    if s.with_indices:
        return {"x": s.call(pool.max_pool_backward, s.window, gy, s.indices, s.x)}
    return {"x": s.call(pool.max_pool_backward_from_values, s.window, s.x, s.y, gy)}


def _fractional_max_pool(s: Saved, gy: Tensor, _: None) -> _Named:
    if not s.with_indices:
        s.indices = s.call(
            pool.fractional_max_pool, s.window, s.x.detach(), s.samples.detach(), True
        )[1]
    return {"x": s.call(pool.max_pool_backward, s.window, gy, s.indices, s.x)}


def _lp_pool_backward(s: Saved, ggx: Tensor) -> _Named:
    # This gradient for x already counts its effect through y.
    ggy, gx = s.call(pool.lp_pool_double_backward, s.window, s.p, s.x, s.y, s.gy, ggx)
    return {"x": gx, "gy": ggy}


def _keep_values(s: Saved, y: Tensor) -> _Named:
    """The caller may change y in place, so this keeps a copy."""
    return {"x": s.x, "y": y.clone()}


GRADIENTS[pool.max_pool] = Gradient(
    _max_pool, lambda s, r: {"indices": r[1]} if s.with_indices else _keep_values(s, r[0])
)
GRADIENTS[pool.fractional_max_pool] = Gradient(
    _fractional_max_pool,
    lambda s, r: {"indices": r[1]} if s.with_indices else {"x": s.x, "samples": s.samples},
)
GRADIENTS[pool.lp_pool] = Gradient(
    lambda s, gy: {"x": s.call(pool.lp_pool_backward, s.window, s.p, s.x, s.y, gy)}, _keep_values
)
GRADIENTS[pool.lp_pool_backward] = Gradient(_lp_pool_backward, _keep("x", "y", "gy"))


def _for_x(s: Saved, gy: Tensor, w: Tensor) -> Any:
    size = s.x.shape[-s.window.rank :]
    return s.call(conv.conv_input_backward, s.window, s.groups, gy, w, None, size, None)


def _for_gy(s: Saved, x: Tensor, w: Tensor) -> Any:
    y = s.call(conv.conv, s.window, s.groups, x, w, None)
    # An output_padding of a stride or more makes room for windows that were never there.
    return y if y.shape == s.gy.shape else y[tuple(map(slice, s.gy.shape))].clone()


def _for_parameters(s: Saved, x: Tensor, gy: Tensor, gradient: Tensor) -> _Named:
    dtype, found = DTYPES.index(type_name(s.w)), {}
    if s.wanted["w"]:
        arguments = s.window, s.groups, x, gy, s.w.shape, dtype
        found["w"] = call(conv.conv_weights_backward, *arguments, order=order_for(s.w))
    if s.wanted["bias"]:
        found["bias"] = call(conv.conv_bias_backward, s.window, gradient, dtype)
    return found


def _conv(s: Saved, gy: Tensor) -> _Named:
    return {"x": _for_x(s, gy, s.w) if s.wanted["x"] else None, **_for_parameters(s, s.x, gy, gy)}


def _conv_input_backward(s: Saved, ggx: Tensor) -> _Named:
    ggy = _for_gy(s, ggx, s.w) if s.wanted["gy"] else None
    return {"gy": ggy, **_for_parameters(s, ggx, s.gy, ggx)}


def _conv_weights_backward(s: Saved, ggw: Tensor) -> _Named:
    s.order = order_for(s.x)
    return {
        "x": _for_x(s, s.gy, ggw) if s.wanted["x"] else None,
        "gy": _for_gy(s, s.x, ggw) if s.wanted["gy"] else None,
    }


GRADIENTS[conv.conv] = Gradient(_conv, _keep("x", "w"))
GRADIENTS[conv.conv_input_backward] = Gradient(_conv_input_backward, _keep("gy", "w"))
GRADIENTS[conv.conv_weights_backward] = Gradient(_conv_weights_backward, _keep("x", "gy"))
GRADIENTS[conv.conv_bias_backward] = Gradient(
    lambda s, ggb: {"gy": ggb.reshape(-1, *[1] * s.window.rank).expand(s.gy)}
)


def _joined(source: str) -> Gradient:
    return Gradient(
        lambda s, *parts: {
            source: s.call(split.split_backward, s.dim, list(parts), s.sizes, getattr(s, source))
        }
    )


def _parted(s: Saved, gradient: Tensor) -> _Named:
    sizes = getattr(s, "sizes", None) or [shape[s.dim] for shape in s.parts]
    wanted = s.wanted["parts"]
    dropped = [i for i, is_wanted in enumerate(wanted) if not is_wanted]
    parts = s.call(split.split, s.dim, gradient, sizes, dropped)
    return {"parts": [part if keep else None for part, keep in zip(parts, wanted, strict=True)]}


GRADIENTS[split.split], GRADIENTS[split.concat_backward] = _joined("x"), _joined("gy")
GRADIENTS[split.concat] = GRADIENTS[split.split_backward] = Gradient(_parted)
