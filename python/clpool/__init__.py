"""Pooling, unpooling, convolution, split and concat on OpenCL, for NumPy and PyOpenCL arrays."""

from ._library import Error as Error
from ._runtime import Device as Device
from ._runtime import current_device as current_device
from ._runtime import devices as devices
from ._runtime import set_device as set_device
