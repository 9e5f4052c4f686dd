"""Tensors on the device behave as they do anywhere."""

import copy
import gc
import io
import pickle
import warnings

import clpool
import clpool.torch
import pytest
import torch
from torch.testing import assert_close


def both(function, *tensors):
    """Requires the CPU's results, with their strides."""
    expected = function(*(each.clone() for each in tensors))
    found = function(*(each.to("opencl") for each in tensors))
    assert found.device == torch.device("opencl", 0)
    assert_close(found.cpu(), expected, equal_nan=True)
    assert found.stride() == expected.stride()


def written(change):
    def function(x):
        change(x)
        return x

    return function


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x[1:, ::2].mul_(2),
        lambda x: x.t()[0].copy_(torch.tensor([7, 8, 9, 10])),
        lambda x: x[:, 1].copy_(x[:, 2]),
        lambda x: x[1:].add_(x[0]),
        lambda x: x.diagonal().zero_(),
        lambda x: x.view(torch.int32).bitwise_and_(-65536),
        lambda x: x.__setitem__(x > 0, 5),
        lambda x: x.__setitem__(([0, -1, 0], [1, 2, 3]), torch.arange(3.0)),
        lambda x: x[:1].expand(3, 6).fill_(2),
        lambda x: torch.neg(x[0], out=x[2]),
    ],
)
def test_change_through_a_view_reaches_its_base(change):
    both(written(change), torch.randn(4, 6))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + x.contiguous(),
        lambda x: x.contiguous() + x,
        lambda x: torch.ones(4, 1, 1, device=x.device) * x[..., 1:],
        lambda x: x.permute(3, 1, 0, 2).relu(),
        lambda x: torch.cat([x, x], 1),
        lambda x: torch.cat([x, x.contiguous()], 1),
        lambda x: torch.nn.functional.max_pool2d(x, 2),
        lambda x: torch.nn.functional.conv2d(x, x[:, :, :1, :1].contiguous()),
        lambda x: torch.nn.functional.interpolate(x, scale_factor=2),
        lambda x: x.to(torch.float16).flip(2),
    ],
)
def test_results_lie_in_memory_as_the_cpus_do(function):
    both(function, torch.randn(2, 4, 3, 5).to(memory_format=torch.channels_last))


def test_overlapping_operands_are_read_before_they_are_written():
    x = torch.arange(6.0, device="opencl")
    x[1:] += x[:-1]
    assert x.tolist() == [0, 1, 3, 5, 7, 9]
    with pytest.raises(RuntimeError, match="single memory location"):
        x[:1].expand(6).add_(x)


@pytest.mark.parametrize(
    "dtype", [torch.float64, torch.complex128, torch.float8_e4m3fn, torch.uint64, torch.bool]
)
def test_any_type_and_rank_is_held_and_copied(dtype):
    x = (torch.rand([2] * 10) * 2).floor().to(dtype)
    moved = x.to("opencl").transpose(0, 9).contiguous()[:, 1]
    assert moved.cpu().tolist() == x.transpose(0, 9)[:, 1].tolist()


def test_upload_takes_the_values_of_that_moment():
    x = torch.ones(1000)
    busy = torch.ones(1 << 20, device="opencl").exp()
    moved = x.to("opencl", non_blocking=True)
    x.zero_()
    assert moved.to("cpu", non_blocking=True).sum() == 1000 and busy.device == moved.device


def test_resizing_keeps_the_elements():
    x = torch.arange(4.0, device="opencl")
    assert x.resize_(2, 50)[0, :4].tolist() == [0, 1, 2, 3]
    assert torch.empty(0, device="opencl").set_(x.untyped_storage(), 1, (400,))[1].item() == 2


def test_storages_are_made_copied_and_pickled():
    storage = torch.UntypedStorage([1, 2, 3], device="opencl")
    for other in storage.clone(), copy.deepcopy(storage), storage.cpu().to(device=storage.device):
        assert (other.tolist(), other.device) == ([1, 2, 3], storage.device)
    assert torch.UntypedStorage(5, device="opencl").fill_(7)[1:3].tolist() == [7, 7]
    assert storage.new().nbytes() == 0
    assert pickle.loads(pickle.dumps(torch.arange(3, device="opencl"))).tolist() == [0, 1, 2]


@pytest.mark.parametrize("is_zip", [True, False])
def test_views_survive_saving_and_deep_copies(is_zip):
    x = torch.arange(6.0, device="opencl")
    torch.save([x, x[2:]], file := io.BytesIO(), _use_new_zipfile_serialization=is_zip)
    for whole, part in torch.load(io.BytesIO(file.getvalue())), copy.deepcopy([x, x[2:]]):
        part.neg_()
        assert (whole.device, whole.tolist()) == (x.device, [0, 1, -2, -3, -4, -5])
    assert x.tolist() == [0, 1, 2, 3, 4, 5]


def test_printing_stays_quiet():
    x = torch.tensor([0.5, 2], device="opencl", requires_grad=True) * 2
    assert repr(x) == "tensor([1., 4.], device='opencl:0', grad_fn=<MulBackward0>)"
    assert f"{x.sum():.1f}" == "5.0"


@pytest.mark.parametrize(
    "use",
    [
        lambda: torch.ones(1).to("opencl:1"),
        lambda: torch.ones(1, device="opencl").to("opencl:1"),
        lambda: torch.randperm(3, device="opencl:1"),
        lambda: torch.UntypedStorage(1, device="opencl:2"),
        lambda: torch.opencl.set_device(1),
        lambda: torch.opencl.synchronize("opencl:1"),
    ],
)
def test_other_device_index_is_refused(use):
    with pytest.raises(RuntimeError, match="no device opencl:"):
        use()


def test_tensor_left_on_the_cpu_is_refused_but_for_a_number():
    x = torch.ones(2, 2, device="opencl")
    assert (x * torch.tensor(3.0)).sum().item() == 12
    for operation in torch.add, torch.mm:
        with pytest.raises(RuntimeError, match="same device"):
            operation(x, torch.ones(2, 2))


def test_fallback_warns_once_or_raises_or_is_quiet(monkeypatch):
    from clpool.torch._device import host

    monkeypatch.setattr(host, "_reported", set())
    x = torch.tensor([3.0, 1, 2], device="opencl")
    with pytest.raises(NotImplementedError, match=r"aten::lgamma.*CLPOOL_TORCH_FALLBACK"):
        x.lgamma_()
    assert x.tolist() == [3, 1, 2]
    for mode, count in ("quiet", 0), ("warn", 1):
        monkeypatch.setenv("CLPOOL_TORCH_FALLBACK", mode)
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            assert [x.sort().indices.tolist() for _ in range(2)] == [[1, 2, 0]] * 2
        assert ["aten::sort" in str(warning.message) for warning in seen] == [True] * count
    monkeypatch.setenv("CLPOOL_TORCH_FALLBACK", "loud")
    with pytest.raises(ValueError, match="'loud'"):
        x.sort()


def test_bad_arguments_get_pytorchs_own_errors():
    x = torch.ones(2, 3, device="opencl")
    with pytest.raises(RuntimeError, match="must match the size"):
        x + x.t()
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        x @ x
    with pytest.raises(RuntimeError, match="can't be cast"):
        x.long().mul_(0.5)


def test_memory_is_counted_reused_and_survives_running_out():
    gc.collect()
    before = torch.opencl.memory_allocated()
    x = torch.empty(1 << 20, device="opencl")
    assert torch.accelerator.memory_allocated() == before + (4 << 20)
    view, address = x[5:], x.data_ptr()
    del x
    assert torch.opencl.memory_allocated() > before
    del view
    assert torch.opencl.memory_allocated() == before < torch.opencl.max_memory_allocated()
    assert torch.empty(1 << 20, device="opencl").data_ptr() == address
    for size in torch.opencl.get_device_properties().memory_bytes or 1 << 36, 1 << 50:
        with pytest.raises(torch.OutOfMemoryError):
            torch.empty(size, device="opencl")
    reserved = torch.opencl.memory_reserved()
    torch.opencl.empty_cache()
    assert torch.opencl.memory_reserved() <= reserved - (4 << 20)
    assert torch.ones(3, device="opencl").sum().item() == 3
    torch.accelerator.synchronize()
    assert torch.opencl.get_device_name() == clpool.current_device().name


def test_max_pooling_keeps_a_byte_for_each_result_and_not_its_input():
    x = torch.randn(2, 3, 8, 8, device="opencl", requires_grad=True)
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        y = torch.nn.MaxPool2d(2)(x)
    assert [(each.dtype, each.shape) for each in saved] == [(torch.uint8, y.shape)]


def test_clpools_functions_take_tensors_on_the_device():
    def function(x):
        x.requires_grad_()
        y = clpool.torch.avg_pool2d(x, 3, 2, "same", like="tensorflow")
        return torch.autograd.grad(clpool.torch.cat([y, y * y], 1).sum(), x)[0]

    both(function, torch.randn(1, 2, 4, 4))


def test_function_transforms_pass_through():
    def loss(x):
        return torch.nn.functional.max_pool2d(x, 2).square().sum()

    both(torch.func.vmap(torch.func.grad(loss)), torch.randn(2, 3, 4, 4))


def test_bytes_of_a_storage_are_swapped():
    x = torch.tensor([1, 256], dtype=torch.int16, device="opencl")
    x.untyped_storage().byteswap(torch.int16)
    x.record_stream(torch.Stream("opencl"))
    assert x.tolist() == [256, 1]


def test_division_of_integers_follows_the_default_type():
    x = torch.tensor([5, 2], device="opencl")
    for dtype in torch.float16, torch.float32:
        torch.set_default_dtype(dtype)
        assert (x / 3).dtype == dtype
