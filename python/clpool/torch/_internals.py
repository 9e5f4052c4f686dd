"""All that clpool uses of PyTorch's private interfaces.

Importing this needs PyTorch 2.4. What only the device uses is looked up when it is called.
"""

import ctypes
import functools
import operator
import threading
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode as TorchDispatchMode
from torch.utils._pytree import tree_map as tree_map

_C: Any = torch._C
_Key = _C.DispatchKey
Overload = Any


def _keys(*names: str) -> Any:
    return functools.reduce(operator.or_, (_C.DispatchKeySet(getattr(_Key, n)) for n in names))


_BACKENDS = "CPU", "PrivateUse1"
_ORDINARY = _keys(
    "BackendSelect",
    "ADInplaceOrView",
    *(stage + backend for stage in ("", "Autograd", "Autocast") for backend in _BACKENDS),
)
_ON_CPU = _keys("CPU")
_AUTOCAST = _keys("AutocastCPU", "AutocastPrivateUse1")

is_tracing: Callable[[], bool] = _C._is_tracing
below_autograd: Callable[[], Any] = _C._AutoDispatchBelowAutograd
is_zero_tensor: Callable[[Tensor], bool] = Tensor._is_zerotensor
has_transforms: Callable[[], bool] = _C._are_functorch_transforms_active
quantized_tensor: Callable[[Tensor, float, int], Tensor] = torch._make_per_tensor_quantized_tensor


def is_ordinary(tensors: Iterable[Tensor]) -> bool:
    """Whether no tracer, mode or special tensor would see a call on its way to the kernel."""
    keys = _C._dispatch_tls_local_include_set()
    for tensor in tensors:
        keys = keys | _C._dispatch_keys(tensor)
    return bool((keys - _ORDINARY).highestPriorityTypeId() == _Key.Undefined)


def has_forward_mode() -> bool:
    return forward_ad._current_level >= 0


def schema(op: Overload) -> Any:
    return op._schema


def is_composite(op: Overload) -> bool:
    """Whether autograd sees only the operators that it is made of."""
    name = op.name()
    return not _C._dispatch_has_kernel(name) or bool(
        _C._dispatch_has_kernel_for_dispatch_key(name, "CompositeImplicitAutograd")
    )


def decomposition(op: Overload) -> Callable[..., Any]:
    from torch._decomp import decomposition_table

    function: Callable[..., Any] = decomposition_table[op]
    return function


def cpu_kernel(op: Overload) -> Callable[..., Any]:
    """The operator's kernel for the CPU, for one that reads and writes no elements."""
    return functools.partial(op._handle.redispatch_boxed, _ON_CPU)


def without_autocast() -> Any:
    return _C._ExcludeDispatchKeyGuard(_AUTOCAST)


def storage_at() -> Callable[[int, torch.device, int], Any]:
    """Gives what makes a storage from an address that it does not own, a device and a size."""
    function: Callable[..., Any] = _C._construct_storage_from_data_pointer
    return function


def blank_tensor() -> Callable[[Sequence[int], torch.dtype], Tensor]:
    """Gives what makes a tensor on the device without memory."""
    function: Callable[..., Tensor] = _C._acc.create_empty_tensor
    return function


def swap_memory(storage: Any, other: Any) -> bool:
    """Gives a storage another's address and size, if this version of PyTorch can."""
    if not hasattr(storage, "_swap_data_ptr_"):
        return False
    # It takes only storages of one size, or an empty one.
    storage._swap_data_ptr_(storage_at()(0, storage.device, 0))
    storage._swap_data_ptr_(other)
    return True


def wait_for(work: Any) -> None:
    torch.distributed.Work.unbox(work).wait()


def finished_work(result: Any) -> Any:
    future: Any = torch.futures.Future()
    future.set_result(result)
    return _C._distributed_c10d._create_work_from_future(future).boxed()


def around_reducer(context: Callable[[], Any]) -> None:
    """Enters the context while DistributedDataParallel makes its reducer, or its map of use."""

    def within(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def entered(*args: Any, **kwargs: Any) -> Any:
            with context():
                return method(*args, **kwargs)

        return entered

    parallel = torch.nn.parallel.DistributedDataParallel
    for name in "_ddp_init_helper", "_set_static_graph":
        setattr(parallel, name, within(getattr(parallel, name)))


def print_from_host(name: str) -> None:
    """Printing would otherwise read the elements one at a time."""
    printing: Any = torch._tensor_str
    format_elements = printing._tensor_str

    def on_host(tensor: Tensor, indent: int) -> Any:
        return format_elements(tensor.cpu() if tensor.device.type == name else tensor, indent)

    printing._tensor_str = on_host


def add_device(name: str, module: ModuleType) -> None:
    """Makes PyTorch's spare kind of device ours, with `module` as torch.NAME."""
    from torch.utils import backend_registration

    if not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"):
        raise RuntimeError(f'the device "{name}" needs PyTorch 2.10, not {torch.__version__}')
    if (owner := _C._get_privateuse1_backend_name()) != "privateuseone":
        raise RuntimeError(f'PyTorch has room for one added device, and "{owner}" has taken it')
    vars(module).update(_initialized=True, _is_in_bad_fork=lambda: False)
    stash = threading.local()
    kind, raise_pending = _C._autograd.DeviceType.PrivateUse1, ctypes.pythonapi.PyErr_Occurred

    class Guard(_C._acc.DeviceGuard):  # type: ignore[misc]
        def type_(self) -> Any:
            """C++ calls this while it unwinds, when an exception from here would abort."""
            try:
                raise_pending()
            except BaseException as error:
                stash.error = error
            return kind

    autograd: Any = torch.autograd
    run_engine = autograd._engine_run_backward

    @functools.wraps(run_engine)
    def run_backward(*args: Any, **kwargs: Any) -> Any:
        # The engine's own thread would only wait for the GIL, and aborts if it does so at exit.
        with torch.autograd.set_multithreading_enabled(False):
            try:
                return run_engine(*args, **kwargs)
            except Exception as error:
                raise vars(stash).pop("error", error) from None

    autograd._engine_run_backward = autograd.graph._engine_run_backward = run_backward
    backend_registration._setup_privateuseone_for_python_backend(name, module, None, Guard())
