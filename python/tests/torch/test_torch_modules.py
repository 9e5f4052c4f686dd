"""The layers, and convert()."""

import copy
import pickle
import re

import clpool.torch as ct
import pytest
import torch
from torch import nn
from torch_comparison import to_second_order
from torchvision import ops

POOLS = {
    "MaxPool": (3, 2, 1, 2, True, True),
    "AvgPool": (3, 2, 1, True, False),
    "LPPool": (2, 3, 2, True),
    "AdaptiveMaxPool": (4, True),
    "AdaptiveAvgPool": (4,),
}
LAYERS = [
    *[(f"{name}{rank}d", arguments) for name, arguments in POOLS.items() for rank in (1, 2, 3)],
    ("AvgPool2d", (2, None, 0, False, True, 3)),
    *[
        (f"Conv{rank}d", (2, 4, 2, 1, padding, 1, 2, True, mode))
        for rank in (1, 2)
        for padding in (2, "same")
        for mode in ("zeros", "reflect", "replicate", "circular")
    ],
    ("Conv3d", (2, 4, 2, 1, 1, 1, 2, True, "reflect")),
    *[(f"ConvTranspose{rank}d", (2, 4, 3, 2, 1, 1, 2, True, 2)) for rank in (1, 2, 3)],
    *[
        (f"FractionalMaxPool{rank}d", (2, None, 0.6, True, torch.rand(3, 2, rank).double()))
        for rank in (2, 3)
    ],
]


def sample(rank=2):
    return torch.randn(2, 2, *[6] * rank, dtype=torch.float64)


def ran_in_clpool(y):
    return getattr(y.grad_fn, "_forward_cls", object).__module__.startswith("clpool.")


def assert_converts(layer, x, *more):
    converted = ct.convert(copy.deepcopy(layer))
    assert type(converted) is getattr(ct, type(layer).__name__)
    actual = to_second_order(lambda x: converted(x, *more), [x])
    assert ran_in_clpool(actual[0])
    expected = to_second_order(lambda x: layer(x, *more), [x])
    torch.testing.assert_close(actual, expected, rtol=1e-12, atol=1e-12)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(("name", "arguments"), LAYERS, ids=str)
def test_converted_layer_matches(name, arguments):
    assert_converts(getattr(nn, name)(*arguments).double(), sample(int(name[-2])))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_converted_unpooling_takes_an_output_size(rank):
    x = sample(rank)
    y, indices = getattr(nn, f"MaxPool{rank}d")(3, 2, 1, return_indices=True)(x)
    assert_converts(getattr(nn, f"MaxUnpool{rank}d")(3, 2, 1), y, indices, x.shape)


def test_converted_transposed_convolution_takes_an_output_size():
    assert_converts(nn.ConvTranspose2d(2, 3, 3, 2).double(), sample(), (14, 13))


def test_layer_starts_from_pytorchs_weights_and_says_what_it_is():
    layers = []
    for family in ct, nn:
        torch.manual_seed(0)
        layers.append(family.Conv2d(2, 3, 3))
    assert torch.equal(layers[0].weight, layers[1].weight)
    assert repr(layers[0]) == f"clpool.{layers[1]}"


def test_convert_keeps_parameters_hooks_keys_sharing_and_mode():
    shared = nn.Conv2d(2, 2, 1)
    inner = nn.Sequential(nn.BatchNorm2d(2), shared)
    model = nn.Sequential(shared, inner, nn.MaxPool2d(2)).double().eval()
    model[2].train()
    shared.bias.requires_grad_(False)
    calls = []
    hook = shared.register_forward_hook(lambda _layer, _x, y: calls.append(ran_in_clpool(y)))
    parameters, keys = list(map(id, model.parameters())), list(model.state_dict())

    assert ct.convert(ct.convert(model)) is model

    assert model[0] is inner[1] is shared
    assert list(map(id, model.parameters())) == parameters
    assert list(model.state_dict()) == keys
    assert (shared.training, model[2].training, shared.bias.requires_grad) == (False, True, False)
    model(sample())
    hook.remove()
    model(sample())
    assert calls == [True, True]


def test_convert_leaves_subclasses_and_other_layers_alone_and_says_so(capsys):
    class Custom(nn.Conv2d): ...

    model = nn.Sequential(Custom(1, 1, 1), nn.Linear(1, 1), nn.MaxPool2d(2))
    assert ct.unconverted(model)["2"] == "it has not been converted"
    ct.convert(model, verbose=True)
    assert [type(layer) for layer in model] == [Custom, nn.Linear, ct.MaxPool2d]
    assert list(ct.unconverted(model)) == ["0"]
    assert re.fullmatch(
        r"clpool left 0: .*Custom is a subclass of Conv2d\n", capsys.readouterr()[0]
    )


def test_revert_gives_pytorchs_layers_back():
    normed = nn.utils.parametrizations.weight_norm(nn.Conv2d(2, 3, 3))
    model = nn.Sequential(normed, nn.LazyConv2d(2, 1), nn.MaxPool2d(2)).double()
    assert ct.revert(ct.convert(model)) is model
    assert not ran_in_clpool(model(sample())) and not ran_in_clpool(normed(sample()))
    assert "clpool" not in repr(model)


@pytest.mark.parametrize("layer", [ops.RoIAlign(2, 0.5, 2, True), ops.RoIPool((2, 3), 0.5)])
def test_torchvisions_layers_are_converted(layer):
    x, boxes = sample().requires_grad_(), [torch.tensor([[1.0, 2, 9, 8]]).double()] * 2
    y = ct.convert(copy.deepcopy(layer))(x, boxes)
    assert ran_in_clpool(y)
    torch.testing.assert_close(y, layer(x, boxes))


def test_parametrized_layer_is_converted_and_its_original_is_not():
    layer, x = nn.utils.parametrizations.weight_norm(nn.Conv2d(2, 3, 3).double()), sample()
    converted = ct.convert(copy.deepcopy(layer))
    assert ran_in_clpool(converted(x))
    assert type(layer).__bases__ == (nn.Conv2d,)
    torch.testing.assert_close(converted(x), layer(x), rtol=1e-12, atol=1e-12)
    nn.utils.parametrize.remove_parametrizations(converted, "weight")
    assert type(converted) is ct.Conv2d


def test_lazy_layer_is_converted_by_its_first_call():
    layer = ct.convert(nn.LazyConv2d(3, 3, dtype=torch.float64))
    assert ran_in_clpool(layer(sample()))
    assert type(layer) is ct.Conv2d


def test_converted_model_survives_pickling():
    model, x = ct.convert(nn.Sequential(nn.Conv2d(2, 3, 3), nn.MaxPool2d(2))).double(), sample()
    restored = pickle.loads(pickle.dumps(model))
    assert [type(layer) for layer in restored] == [ct.Conv2d, ct.MaxPool2d]
    assert torch.equal(restored(x), model(x))


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("MaxPool", "max_pool2d"),
        ("AvgPool", "avg_pool2d"),
        ("LpPool", "lp_pool2d"),
        ("AdaptiveMaxPool", "adaptive_max_pool2d"),
        ("AdaptiveAvgPool", "adaptive_avg_pool2d"),
        ("MaxUnpool", "max_unpool2d"),
    ],
)
def test_stored_pooling_function_loads(stored, name):
    data = b"\x80\x02cclpool.torch._pool\n%b\n)\x81}X\x04\x00\x00\x00rankK\x02sb." % stored.encode()
    assert pickle.loads(data) == getattr(ct, name)


@pytest.mark.parametrize(
    "path", ["_conv.conv1d", "_conv.conv2d", "_conv.conv_transpose2d", "_split.cat", "_split.split"]
)
def test_other_stored_function_loads(path):
    module, name = path.split(".")
    assert pickle.loads(f"cclpool.torch.{module}\n{name}\n.".encode()) is getattr(ct, name)


def test_pooling_function_in_a_class_does_not_become_a_method():
    class Model(nn.Module):
        pool = ct.max_pool2d

    x = sample()
    assert torch.equal(Model().pool(x, 2), nn.functional.max_pool2d(x, 2))
