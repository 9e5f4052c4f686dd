"""Compares the device with the CPU on PyTorch's own samples, from the installed package.

    python tests/torch_device/opinfo.py [--types float32,int64] [--samples N] [PATTERN]

Each operator runs forward, in place, with `out=`, and on its inputs that must be refused. In
float64, a sample that stays on the device is compared to second order.
"""

import argparse
import collections
import itertools
import multiprocessing
import os
import re
import sys
import warnings
from unittest import mock

import clpool.torch
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

clpool.torch.register()
from clpool.torch._device import host, random  # noqa: E402

TYPES = "float64,float32,bfloat16,int64,uint8,bool,complex64"
TOLERANCES = {torch.float64: 1e-10, torch.float16: 4e-3, torch.bfloat16: 3e-2}
FLOAT32 = 2e-5
WIDE_STATISTICS = re.compile("native_.*_norm")  # float32 for 16-bit input, as on CUDA
UNSET = re.compile("empty|resize_")


def name_of(op):
    return f"{op.name}.{op.variant_test_name}".rstrip(".")


def moved(value, device):
    """A copy with the same strides, in a copy of the whole storage."""
    if isinstance(value, torch.device) or (isinstance(value, str) and value == "cpu"):
        return device
    if type(value) is slice or not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided:
        return value.to(device)
    whole = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage()).to(device, copy=True)
    copy = whole.as_strided(value.shape, value.stride(), value.storage_offset())
    copy = copy.conj() if value.is_conj() else copy
    return copy.detach().requires_grad_(value.requires_grad)


def inputs_on(device, op, sample):
    first, args, kwargs = tree_map(
        lambda value: moved(value, device), (sample.input, sample.args, sample.kwargs)
    )
    if op.name == "tensor_split":  # takes its places on the host
        args = sample.args
    return first, args, kwargs


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def gradients(results, inputs):
    """Of a fixed, uneven sum of the results."""
    results = [each for each in tensors_in(results) if each is not None and each.requires_grad]
    if not results:
        return []
    seeds = [torch.arange(r.numel()).cos().view(r.shape).to(r).requires_grad_() for r in results]
    inputs += seeds
    found = torch.autograd.grad(results, inputs, seeds, create_graph=True, allow_unused=True)
    return [torch.zeros_like(x) if g is None else g for x, g in zip(inputs, found, strict=True)]


def forward(device, op, sample):
    first, args, kwargs = inputs_on(device, op, sample)
    return op(first, *args, **kwargs)


def in_place(device, op, sample):
    with torch.no_grad():
        first, args, kwargs = inputs_on(device, op, sample)
        op.inplace_variant(first, *args, **kwargs)
    return first


def with_out(device, op, sample):
    with torch.no_grad():
        results = forward("cpu", op, sample)
        out = [torch.empty(0, dtype=each.dtype, device=device) for each in tensors_in(results)]
        first, args, kwargs = inputs_on(device, op, sample)
        op(first, *args, **kwargs, out=out[0] if isinstance(results, torch.Tensor) else out)
    return out


def to_order(order):
    def differentiate(device, op, sample):
        first, args, kwargs = given = inputs_on(device, op, sample)
        inputs = [each for each in tensors_in(given) if each.requires_grad]
        results = sample.output_process_fn_grad(op(first, *args, **kwargs))
        for _ in range(order):
            results = gradients(results, inputs)
        return results

    differentiate.__name__ = f"order {order}"
    return differentiate


def assert_same(found, expected, op, is_random):
    for ours, theirs in zip(tree_leaves(found), tree_leaves(expected), strict=True):
        if not isinstance(theirs, torch.Tensor):
            ours, theirs = torch.tensor(ours), torch.tensor(theirs)
        if WIDE_STATISTICS.search(op.name) and (ours.dtype, theirs.itemsize) == (torch.float32, 2):
            ours = ours.to(theirs.dtype)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), "another shape or type"
        if not (is_random or UNSET.search(op.name)):
            is_exact = not (theirs.is_floating_point() or theirs.is_complex())
            tolerance = 0 if is_exact else TOLERANCES.get(theirs.dtype, FLOAT32)
            # The CPU's gradient has 1/6 in float32, whatever the type.
            tolerance = max(tolerance, 1e-7) if op.name.endswith("hardsigmoid") else tolerance
            finite = theirs[theirs.isfinite()].abs() if tolerance else []
            scale = max(float(finite.max()), 1) if len(finite) else 1
            torch.testing.assert_close(
                ours.cpu(), theirs, rtol=tolerance, atol=tolerance * scale, equal_nan=True
            )


def is_as_accurate(found, expected, op, sample):
    """For a sample that blows rounding up: within four times the CPU's distance from float64."""
    narrow = torch.float32, torch.bfloat16, torch.float16
    wide = sample.transform(lambda v: v.double() if getattr(v, "dtype", None) in narrow else v)
    results = zip(*map(tensors_in, (found, expected, forward("cpu", op, wide))), strict=True)
    return all(
        ours.dtype == theirs.dtype in narrow
        and ours.shape == theirs.shape
        and (ours.cpu() - exact).abs().max() <= 4 * (theirs - exact).abs().max()
        for ours, theirs, exact in results
    )


def judge(form, op, sample):
    """Gives "native", "host", "out of scope", or None if the CPU refuses. Raises on a failure."""
    try:
        torch.manual_seed(0)
        expected = form("cpu", op, sample)
    except Exception:
        return None
    host._reported.clear()
    try:
        torch.manual_seed(0)
        with mock.patch.object(random, "take", wraps=random.take) as draws:
            found = form("opencl", op, sample)
    except (NotImplementedError, RuntimeError) as error:
        given = tensors_in([sample.input, sample.args, sample.kwargs, expected])
        is_sparse = "sparse" in op.name or any(t.layout != torch.strided for t in given)
        if is_sparse and "sparse" in str(error).lower():
            return "out of scope"
        raise
    verdict = "host" if host._reported else "native"
    try:
        assert_same(found, expected, op, draws.called)
    except AssertionError:
        if form is forward and is_as_accurate(found, expected, op, sample):
            return "within the CPU's own error"
        raise
    return verdict


def checks(op, dtype, limit):
    trains = dtype == torch.float64 and op.supports_autograd
    samples = list(op.sample_inputs("cpu", dtype, requires_grad=trains))
    step = max(len(samples) // limit, 1) if limit else 1
    for number, sample in itertools.islice(enumerate(samples), 0, None, step):
        yield number, forward, sample
        if op.inplace_variant and not sample.broadcasts_input:
            yield number, in_place, sample
        if op.supports_out:
            yield number, with_out, sample
        if trains:
            yield number, to_order(1), sample
            yield number, to_order(2), sample


def refusals(op):
    """Only survival is required: an index out of range cannot be seen without waiting."""
    for case in op.error_inputs("cpu") if op.error_inputs_func else ():
        try:
            forward("opencl", op, case.sample_input)
            yield "bad input taken"
        except Exception:
            yield "bad input refused"


def sweep(op, types, limit=0):
    """Counts of each verdict, and the failures."""
    counts, failures, went_home = collections.Counter(), [], False
    os.environ["CLPOOL_TORCH_FALLBACK"] = "warn"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for dtype in (getattr(torch, name) for name in types.split(",")):
            for number, form, sample in checks(op, dtype, limit) if dtype in op.dtypes else ():
                if form.__name__.startswith("order") and went_home:
                    continue
                try:
                    verdict = judge(form, op, sample)
                except Exception as error:
                    verdict = "failed"
                    cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
                    failures.append(f"{name_of(op)} {dtype} {form.__name__} #{number}: {cause}")
                went_home = verdict == "host" if form is forward else went_home
                if verdict:
                    counts[verdict] += 1
                if verdict == "host" and dtype.is_floating_point:
                    counts.update(f"host for {name}" for name in host._reported)
        counts.update(refusals(op))
    return counts, failures


def serve(connection, options):
    for position in iter(connection.recv, None):
        connection.send(sweep(op_db[position], options.types, options.samples))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--types", default=TYPES)
    parser.add_argument("--samples", type=int, default=0, help="about this many of each operator")
    options = parser.parse_args()
    total, operators, worker = collections.Counter(), collections.Counter(), None
    for position, op in enumerate(op_db):
        if not re.search(options.pattern, name_of(op)):
            continue
        if not worker:
            # Forked before this process uses OpenCL, so that a crash costs one operator.
            ours, theirs = multiprocessing.Pipe()
            worker = multiprocessing.get_context("fork").Process(
                target=serve, args=(theirs, options), daemon=True
            )
            worker.start()
            theirs.close()
        ours.send(position)
        try:
            counts, failures = ours.recv()
        except EOFError:
            counts, failures, worker = {"failed": 1}, [f"{name_of(op)} ended the process"], None
        total.update(counts)
        through = sorted(key.split()[-1] for key in counts if key.startswith("host for"))
        operators["host" if through else "native"] += bool(counts.get("native") or through)
        print(name_of(op), *through, f"{len(failures)} FAILED" if failures else "", flush=True)
        for failure in failures[:: max(len(failures) // 3, 1)]:
            print("   ", failure, flush=True)
    print("Checks:", {key: n for key, n in total.items() if not key.startswith("host for")})
    print("Operators, in floating point:", dict(operators))
    return bool(total["failed"])


if __name__ == "__main__":
    sys.exit(main())
