"""Registers each operation as torch.ops.clpool.<name>, so that whatever traces a model sees it."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _calls
from .._operation import OPERATIONS, Operation, each, present
from .._split_operations import COPIES
from ._computing import compute
from ._epilogues import apply_epilogue, is_relu
from ._internals import below_autograd, has_forward_mode, has_transforms, is_ordinary
from ._kernels import TorchCall, fake, from_schema, order_of, to_schema
from ._tensors import Order, check

_library = torch.library.Library("clpool", "DEF")
_operators: dict[Operation, Any] = {}


def _perform(operation: Operation, arguments: list[Any], tensors: list[Any], order: Any) -> Any:
    for i in operation.layouts:
        if isinstance(model := arguments[i], Tensor):
            order = order or order_of(_calls.layout(model).strides[: model.dim()])
    # The dispatcher would add a fifth to a small call.
    if is_ordinary(present(tensors)):
        return _differentiate(compute, operation, arguments, tensors, order)
    return _operators[operation](*to_schema(operation, arguments), order)


def call(operation: Operation, *given: Any, order: Order | None = None) -> Any:
    """Runs an operation on checked tensors. Without `order`, results have the library's."""
    arguments = operation.checked(given)
    return _perform(operation, arguments, operation.inputs(arguments), order)


class _Dispatched(TorchCall):
    """Sends clpool's own functions through the operators when they are given tensors."""

    @classmethod
    def perform(cls, operation: Any, arguments: list[Any], arrays: list[Any], add_to: Any) -> Any:
        if torch.compiler.is_dynamo_compiling():
            from ._dynamo import outside_graph

            return outside_graph(cls.perform, operation, arguments, arrays, add_to)
        check(*arrays)
        tensors = operation.inputs(arguments)
        if not present(tensors):
            return super().perform(operation, arguments, arrays, add_to)  # a constant
        if add_to is not None and add_to.itemsize == 2 and len({a.dtype for a in arrays}) == 1:
            # As in the library, a 16-bit sum is rounded only once.
            wide = [a.float() if isinstance(a, Tensor) else a for a in arguments]
            term = _perform(operation, wide, operation.inputs(wide), None)
            return (add_to + term).to(add_to.dtype)
        result = _perform(operation, arguments, tensors, None)
        return result if add_to is None else add_to + result


class Saved(SimpleNamespace):
    """A call's arguments by name. Tensors that were not kept are their shapes.

    `wanted` says for each input whether it needs a gradient, and `order` is the results'.
    """

    def call(self, operation: Operation, *given: Any) -> Any:
        return call(operation, *given, order=self.order)


class Gradient(NamedTuple):
    """Both take the Saved. `inputs` also takes the results' gradients, and `keep` the results."""

    inputs: Callable[..., dict[str, Any]]
    keep: Callable[..., dict[str, Tensor]] = lambda *_: {}


GRADIENTS: dict[Operation, Gradient] = {}
_Kernel = Callable[[Operation, list[Any], Order | None], Any]


class _Autograd(torch.autograd.Function):
    """The tensors are given again, since autograd would not find them among the arguments."""

    @staticmethod
    def forward(ctx: Any, request: Any, *_: Tensor | None) -> Any:
        kernel, operation, arguments, order = request
        results = kernel(operation, arguments, order)
        named = dict(zip(operation.roles, arguments, strict=True), order=order)
        kept = GRADIENTS[operation].keep(Saved(**named), results) if operation in GRADIENTS else {}
        for name, role in operation.roles.items():
            if role.is_read or (role.is_layout and isinstance(named[name], Tensor)):
                named[name] = each(Tensor.size, named[name])
        ctx.save_for_backward(*kept.values())
        ctx.state = operation, named, list(kept)
        # Or autograd would fill tensors of zeros for indices and unused parts.
        ctx.set_materialize_grads(False)
        return tuple(results) if operation.gives_parts else results

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        operation, named, kept = ctx.state
        if not present(gradients):
            return (None,) * len(ctx.needs_input_grad)
        if operation not in GRADIENTS:
            raise NotImplementedError(
                f"{operation.name} has no gradient: its layer has them to second order only"
            )
        needs = iter(ctx.needs_input_grad[1:])
        wanted = {
            name: [next(needs) for _ in named[name]] if role.is_list else next(needs)
            for name, role in operation.roles.items()
            if role.is_read
        }
        saved = Saved(**named | dict(zip(kept, ctx.saved_tensors, strict=True)), wanted=wanted)
        found = GRADIENTS[operation].inputs(saved, *gradients)
        return None, *operation.inputs(list(map(found.get, operation.roles)))


def _has_fused_gradient(operation: Operation, arguments: list[Any]) -> bool:
    """Under ReLU, a maximum's index also says whether it was cut off."""
    named = dict(zip(operation.roles, arguments, strict=True))
    return bool(named.get("with_indices")) and is_relu(named["activation"])


def _differentiate(
    kernel: _Kernel, operation: Operation, arguments: list[Any], tensors: list[Any], order: Any
) -> Any:
    # No generator: an interrupt is lost if it strikes as an unfinished one is closed.
    needs_gradient = torch.is_grad_enabled() and [t for t in present(tensors) if t.requires_grad]
    # Forward mode goes on too, to be refused, or its gradients would be dropped.
    if not needs_gradient and not has_forward_mode():
        return kernel(operation, arguments, order)
    epilogue = [arguments[i] for i in operation.epilogue]
    if present(epilogue) and not _has_fused_gradient(operation, arguments):
        plain = [None if i in operation.epilogue else a for i, a in enumerate(arguments)]
        results = _differentiate(kernel, operation, plain, operation.inputs(plain), order)
        if isinstance(results, tuple):
            return apply_epilogue(results[0], *epilogue), *results[1:]
        return apply_epilogue(results, *epilogue)
    if has_transforms():
        raise NotImplementedError(
            f"torch.func cannot differentiate clpool::{operation.name}. Use torch.autograd.grad"
        )
    results = _Autograd.apply((kernel, operation, arguments, order), *tensors)
    return list(results) if operation.gives_parts else results


def _below_autograd(operation: Operation, arguments: list[Any], order: Order | None) -> Any:
    with below_autograd():
        return _operators[operation](*to_schema(operation, arguments), order)


def _with_autograd(operation: Operation, arguments: list[Any], order: Order | None) -> Any:
    return _differentiate(_below_autograd, operation, arguments, operation.inputs(arguments), order)


def _batched_copy(operation: Operation, arguments: list[Any], order: Order | None) -> Any:
    """PyTorch batches an unknown operator by a loop, but not one that has a list of tensors."""
    dim, given, *rest = arguments
    if operation.gives_parts:
        return [part.clone() for part in given.split(rest[0], dim)]
    model = present(given)[0]
    gaps = {
        i: model.new_zeros([*model.shape[:dim], rest[0][i], *model.shape[dim:][1:]])
        for i, part in enumerate(given)
        if part is None
    }
    return torch.cat([gaps.get(i, part) for i, part in enumerate(given)], dim)


def _adapted(kernel: _Kernel, operation: Operation) -> Callable[..., Any]:
    def adapter(*given: Any) -> Any:
        results = kernel(operation, from_schema(given[:-1]), given[-1])
        if not isinstance(results, list | tuple):
            return results
        # An operator cannot leave a result out, so it gives an empty one.
        nothing = functools.partial(results[0].new_empty, 0, dtype=torch.uint8)
        return type(results)(nothing() if result is None else result for result in results)

    return adapter


def _register(operation: Operation) -> None:
    name = operation.name
    parameters = [f"{role.schema} {parameter}" for parameter, role in operation.roles.items()]
    results = ["Tensor[]" if operation.gives_parts else "Tensor"] * operation.output_count
    _library.define(f"{name}({', '.join(parameters)}, int[]? order) -> ({', '.join(results)})")
    for backend in "CPU", "PrivateUse1":
        _library.impl(name, _adapted(compute, operation), backend)
    _library.impl(name, _adapted(_with_autograd, operation), "Autograd")
    for key in ("Batched", "FuncTorchBatched") if operation in COPIES else ():
        _library.impl(name, _adapted(_batched_copy, operation), key)
    torch.library.register_fake(f"clpool::{name}", _adapted(fake, operation), lib=_library)
    _operators[operation] = getattr(torch.ops.clpool, name).default


for _operation in OPERATIONS:
    _register(_operation)
_calls.register(Tensor, _Dispatched)
