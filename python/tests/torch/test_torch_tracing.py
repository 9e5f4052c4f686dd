"""Whatever traces or compiles a model gets the right answer on new data, or a clear error."""

import io

import clpool
import clpool.torch as ct
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch_comparison import whole_numbers

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)


LEGACY_EXPORTER = {"dynamo": False} if torch.__version__ >= "2.5" else {}


def network(f, join, x, w, b):
    """Has every operation. `f` has the layers, and `join` has cat and split."""
    y, indices = f.max_pool2d(f.conv2d(x, w, b, padding=1).relu_(), 2, return_indices=True)
    z = f.max_unpool2d(y, indices, 2) + f.conv_transpose2d(y, w, b, 2, 1, 1)
    first, _, last = join.split(join.cat([z, x], 1), [1, 1, 2], 1)
    return (
        f.avg_pool2d(first, 2)
        + f.max_pool2d(last, 2)
        + f.lp_pool2d(last * last + 1, 2, 2)
        + f.adaptive_avg_pool2d(z, 1)
        + f.adaptive_max_pool2d(x, 1)
    )


def ours(x, w, b):
    return network(ct, ct, x, w, b)


def sample(batch=2, side=4):
    return whole_numbers(batch, 2, side, side), whole_numbers(2, 2, 3, 3), whole_numbers(2)


def assert_right(function, inputs):
    def run(function):
        leaves = [x.detach().requires_grad_() for x in inputs]
        y = function(*leaves)
        return y, torch.autograd.grad(y.square().sum(), leaves)

    expected = run(lambda *tensors: network(functional, torch, *tensors))
    torch.testing.assert_close(run(function), expected, rtol=1e-12, atol=1e-10)


def compiled(function, **settings):
    torch.compiler.reset()
    return torch.compile(function, backend="aot_eager", **{"fullgraph": True, **settings})


def test_compiled_network_is_right_in_both_passes_at_each_size_and_order():
    function = compiled(ours)
    assert_right(function, sample())
    x, w, b = sample(3, 6)
    assert_right(function, [x.contiguous(memory_format=torch.channels_last), w, b])


def test_one_compilation_serves_every_batch():
    function, inputs = compiled(ours), sample(5)
    torch._dynamo.mark_dynamic(inputs[0].requires_grad_(), 0)
    function(inputs[0], *(x.requires_grad_() for x in inputs[1:]))
    with torch._dynamo.config.patch(error_on_recompile=True):
        assert_right(function, sample(3))


def test_parts_are_joined_and_cut_along_a_changing_batch():
    function = compiled(lambda x: ct.split(ct.cat([x, -x]), 4), dynamic=True)
    for batch in 2, 3:
        x = whole_numbers(batch, 5)
        torch.testing.assert_close(function(x), torch.cat([x, -x]).split(4))


def test_a_width_that_shares_the_batchs_symbol_gives_the_right_size():
    function = compiled(lambda x: ct.max_pool1d(x, 2).flatten(), dynamic=True)
    x = whole_numbers(6, 1, 6)
    assert torch.equal(function(x), functional.max_pool1d(x, 2).flatten())


@pytest.mark.parametrize("tracer", ["compile", "trace"])
@pytest.mark.parametrize("trains", [False, True])
def test_epilogues_and_fractional_pooling_are_traced(tracer, trains):
    def function(x, w, samples):
        y = ct.conv3d(x, w, residual=x, activation=("clamp", -5, None))
        return ct.fractional_max_pool3d(y, 2, 2, _random_samples=samples, activation="relu")

    def inputs():
        x, w = whole_numbers(2, 2, 4, 4, 5), whole_numbers(2, 2, 1, 1, 1)
        return x.requires_grad_(trains), w, torch.rand(2, 2, 3, dtype=x.dtype)

    traced = compiled(function) if tracer == "compile" else torch.jit.trace(function, inputs())
    x, w, samples = inputs()
    y = traced(x, w, samples)
    summed = (functional.conv3d(x, w) + x).clamp(min=-5)
    expected = functional.fractional_max_pool3d(summed, 2, 2, _random_samples=samples).relu()
    assert torch.equal(y, expected)
    if trains:
        assert torch.equal(*(torch.autograd.grad(z.sum(), x)[0] for z in (y, expected)))


def test_converted_layer_is_compiled():
    layer = compiled(ct.convert(nn.MaxPool1d(2)))
    assert layer(torch.tensor([[[1.0, 3]]])).tolist() == [[[3]]]


def test_compiled_unpooling_still_checks_its_indices():
    with pytest.raises(clpool.Error, match="9"):
        compiled(ct.max_unpool1d)(whole_numbers(1, 2), torch.tensor([[0, 9]]), 2)


def test_clpools_own_functions_run_outside_the_compiled_graph():
    function = compiled(lambda x: clpool.avg_pool1d(x + 1, 2) * 2, fullgraph=False)
    assert function(torch.tensor([[[1.0, 3]]])).tolist() == [[[6]]]


def test_trace_survives_saving_and_is_right_at_another_size():
    file = io.BytesIO()
    torch.jit.save(torch.jit.trace(ours, sample()), file)
    file.seek(0)
    assert_right(torch.jit.load(file), sample(3, 6))


def test_trace_refuses_to_repeat_a_setting_that_came_from_another_size():
    traced = torch.jit.trace(lambda x: ct.avg_pool1d(x, x.shape[2:]), torch.zeros(1, 1, 2))
    assert traced(torch.tensor([[[10.0, 30]]])).tolist() == [[[20]]]
    with pytest.raises(torch.jit.Error, match="traced with 2, but is now 4"):
        traced(torch.zeros(1, 1, 4))
    traced = torch.jit.trace(ct.FractionalMaxPool2d(1, output_ratio=0.5), torch.zeros(1, 1, 2, 2))
    with pytest.raises(torch.jit.Error, match="traced with 2, but is now 4"):
        traced(torch.zeros(1, 1, 4, 2))


def test_trace_holds_clpools_own_gradient_functions_to_their_size():
    def function(x):
        return clpool.avg_pool1d_backward(clpool.max_pool1d(x, 2), x, 2)

    traced = torch.jit.trace(function, torch.zeros(1, 1, 2))
    assert traced(torch.tensor([[[10.0, 30]]])).tolist() == [[[15, 15]]]
    with pytest.raises(torch.jit.Error, match="traced with 2, but is now 3"):
        traced(torch.zeros(1, 1, 3))


def test_exported_program_holds_the_operators_and_has_gradients():
    class Network(nn.Module):
        def forward(self, x, w, b):
            return ours(x, w, b)

    program = torch.export.export(Network(), sample())
    assert "clpool.max_unpool" in str(program.graph)
    assert_right(program.module(), sample())


@pytest.mark.parametrize("pool", [ct.avg_pool1d, clpool.avg_pool1d])
def test_onnx_export_names_the_operator_that_it_lacks(pool):
    class Layer(nn.Module):
        def forward(self, x):
            return pool(x, 2)

    with pytest.raises(RuntimeError, match="clpool::avg_pool"):
        torch.onnx.export(Layer(), (torch.zeros(1, 1, 2),), io.BytesIO(), **LEGACY_EXPORTER)
