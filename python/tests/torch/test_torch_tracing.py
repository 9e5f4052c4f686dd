"""Whatever traces or compiles a model gets the right answer on new data, or a clear error."""

import io
import pickle

import clpool
import clpool.torch as ct
import onnxruntime
import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing._internal.two_tensor import TwoTensor
from torch_comparison import whole_numbers

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)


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


def theirs(x, w, b):
    return network(functional, torch, x, w, b)


def sample(batch=2, side=4):
    return whole_numbers(batch, 2, side, side), whole_numbers(2, 2, 3, 3), whole_numbers(2)


def assert_right(function, inputs):
    def run(function):
        leaves = [x.detach().requires_grad_() for x in inputs]
        y = function(*leaves)
        return y, torch.autograd.grad(y.square().sum(), leaves)

    torch.testing.assert_close(run(function), run(theirs), rtol=1e-12, atol=1e-10)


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


@pytest.mark.parametrize("dynamo", [False, True])
def test_onnx_export_has_standard_operators(dynamo, tmp_path):
    model = nn.Sequential(nn.Conv1d(1, 2, 1), nn.MaxPool1d(2), nn.AvgPool1d(2)).eval()
    x = torch.tensor([[[10.0, 30, -5, 7]]])
    expected = model(x).detach()
    torch.onnx.export(ct.convert(model), (0 * x,), tmp_path / "model.onnx", dynamo=dynamo)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (y,) = session.run(None, {session.get_inputs()[0].name: x.numpy()})
    torch.testing.assert_close(torch.from_numpy(y), expected)


@pytest.mark.parametrize("pool", [ct.avg_pool1d, clpool.avg_pool1d])
def test_onnx_export_names_the_operator_of_another_convention(pool):
    class Layer(nn.Module):
        def forward(self, x):
            return pool(x, 2, like="tensorflow")

    with pytest.raises(RuntimeError, match="clpool::avg_pool"):
        torch.onnx.export(Layer(), (torch.zeros(1, 1, 2),), io.BytesIO(), dynamo=False)


def test_symbolic_trace_is_right_at_any_size():
    graph = torch.fx.symbolic_trace(lambda x, w, b: ours(x, w, b))
    assert "clpool" in graph.code
    assert_right(graph, sample(3, 6))


def test_symbolic_trace_of_converted_layers_survives_pickling():
    model = nn.Sequential(nn.Conv2d(2, 2, 3), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)).double()
    x = sample(2, 6)[0]
    expected = model(x)
    graph = pickle.loads(pickle.dumps(torch.fx.symbolic_trace(ct.convert(model))))
    torch.testing.assert_close(graph(x), expected)


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
def test_make_fx_holds_no_constant(mode):
    assert_right(make_fx(ours, tracing_mode=mode)(*sample()), sample())


def test_scripting_a_converted_model_says_what_to_do():
    with pytest.raises(RuntimeError, match="revert"):
        torch.jit.script(ct.convert(nn.Sequential(nn.MaxPool1d(2))))


def batched_gradients(function, *inputs):
    leaves = [x.requires_grad_() for x in inputs]
    y = function(*leaves)
    seeds = torch.arange(3.0 * y.numel(), dtype=y.dtype).view(3, *y.shape)
    return torch.autograd.grad(y, leaves, seeds, is_grads_batched=True)


def mapped_backward(function, *inputs):
    y = function(*(x.requires_grad_() for x in inputs))
    seeds = torch.arange(3.0 * y.numel(), dtype=y.dtype).view(3, *y.shape)
    return torch.vmap(lambda seed: torch.autograd.grad(y, inputs, seed))(seeds)


def forward_mode(function, *inputs):
    with forward_ad.dual_level():
        duals = [forward_ad.make_dual(x, x + 1) for x in inputs]
        return forward_ad.unpack_dual(function(*duals)).tangent


TRANSFORMS = {
    "batched gradients": batched_gradients,
    "vmap of backward": mapped_backward,
    "forward mode": forward_mode,
    "vectorised hessian": lambda f, x, w, b: torch.autograd.functional.hessian(
        lambda w: f(x, w, b).square().sum(), w, vectorize=True
    ),
    "vmap": lambda f, x, w, b: torch.vmap(f, (0, None, None))(torch.stack([x, -x]), w, b),
    "jacrev": lambda f, *inputs: torch.func.jacrev(f, (0, 1))(*inputs),
    "jvp": lambda f, *inputs: torch.func.jvp(f, inputs, inputs),
    "functionalize": lambda f, *inputs: torch.func.functionalize(f)(*inputs),
}


@pytest.mark.filterwarnings("ignore:There is a performance drop")
@pytest.mark.parametrize("name", TRANSFORMS)
def test_transform_gives_what_it_gives_for_pytorchs_functions(name):
    inputs = sample()
    found, expected = (TRANSFORMS[name](f, *map(torch.clone, inputs)) for f in (ours, theirs))
    torch.testing.assert_close(found, expected, rtol=1e-12, atol=1e-9)


def test_subclass_is_kept():
    class Picture(torch.Tensor): ...

    x, w, b = sample()
    y = ours(x.as_subclass(Picture), w, b)
    assert type(y) is Picture
    torch.testing.assert_close(y.as_subclass(torch.Tensor), theirs(x, w, b))


def test_wrapper_subclass_sees_the_operators():
    (x, w, b), other = sample(), sample()[0]
    y = ours(TwoTensor(x, other), w, b)
    torch.testing.assert_close([y.a, y.b], [theirs(x, w, b), theirs(other, w, b)])


def test_function_transform_names_what_it_cannot_differentiate():
    with pytest.raises(NotImplementedError, match="clpool::avg_pool"):
        torch.func.grad(lambda x: ct.avg_pool1d(x, 2, like="tensorflow").sum())(torch.ones(1, 2))
