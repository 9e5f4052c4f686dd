"""Changes a model's layers to clpool's and back. Each stays the same object, with another class."""

import sys
from collections.abc import Mapping
from typing import TypeVar

from torch import nn
from torch.nn.utils import parametrize

from ._modules import REPLACEMENTS

_Model = TypeVar("_Model", bound=nn.Module)


def _replacements() -> dict[type, type]:
    if "torchvision" in sys.modules:
        from . import _vision  # noqa: F401
    return REPLACEMENTS


def _exchange(model: _Model, classes: Mapping[type, type]) -> _Model:
    for layer in model.modules():
        kind = type(layer)
        if kind in classes:
            layer.__class__ = classes[kind]
        elif parametrize.is_parametrized(layer) and kind.__bases__[0] in classes:
            # PyTorch made this subclass to hold properties. Deep copies share it, so make another.
            layer.__class__ = type(kind.__name__, (classes[kind.__bases__[0]],), dict(vars(kind)))
        elif isinstance(layer, nn.modules.lazy.LazyModuleMixin) and layer.cls_to_become:
            layer.cls_to_become = classes.get(layer.cls_to_become, layer.cls_to_become)
    return model


def convert(model: _Model, *, verbose: bool = False) -> _Model:
    """Makes the pooling and convolution layers of `model` compute with clpool, and returns it.

    Each layer stays the same object, with its parameters, hooks and mode. Subclasses of PyTorch's
    layers are left alone, since they may compute something else. `verbose` prints unconverted().
    """
    _exchange(model, _replacements())
    for name, reason in unconverted(model).items() if verbose else ():
        print(f"clpool left {name or 'the model'}: {reason}")
    return model


def revert(model: _Model) -> _Model:
    """Undoes convert(), and returns the model."""
    return _exchange(model, {ours: theirs for theirs, ours in _replacements().items()})


def unconverted(model: nn.Module) -> dict[str, str]:
    """The pooling and convolution layers that PyTorch still computes, by name, each with why."""
    classes, left = _replacements(), {}
    for name, layer in model.named_modules():
        kind = getattr(layer, "cls_to_become", None) or type(layer)
        base = next((each for each in kind.__mro__ if each in classes), None)
        if base and not issubclass(kind, classes[base]):
            is_plain = (kind.__bases__[0] if parametrize.is_parametrized(layer) else kind) is base
            subclass = f"{kind.__qualname__} is a subclass of {base.__name__}"
            left[name] = "it has not been converted" if is_plain else subclass
    return left
