"""The PyTorch device "opencl". Importing this adds it: see docs/pytorch.md."""

from .._internals import add_device
from .._tensors import DEVICE_TYPE
from . import module

add_device(DEVICE_TYPE, module)

# Each registers its operators.
from . import (  # noqa: E402, F401
    autocast,
    calls,
    decompositions,
    distributed,
    elementwise,
    guards,
    indexing,
    layers,
    optimizers,
    random,
    recurrent,
    reductions,
    tensors,
    windows,
)
