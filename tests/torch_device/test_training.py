"""What training code does."""

import copy
import math

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint


def small_model(dropout=0.0):
    layers = nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(dropout)
    layers[0].bias = None
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(16, 3))


def loss_of(model):
    x = torch.linspace(0, 99, 288).sin().view(4, 2, 6, 6)
    device = model[0].weight.device
    return functional.cross_entropy(model(x.to(device)), torch.tensor([0, 1, 2, 1], device=device))


OPTIMIZERS = [
    ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1}),
    ("SGD", {"maximize": True}),
    ("Adam", {"amsgrad": True, "weight_decay": 0.1}),
    ("AdamW", {}),
    ("Adagrad", {"lr_decay": 0.1, "weight_decay": 0.1}),
]
OTHERS = "Adadelta", "Adamax", "ASGD", "NAdam", "RAdam", "RMSprop", "Rprop"
FORMS = {"foreach": False}, {"foreach": True}, {"fused": True}


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, settings | form) for name, settings in OPTIMIZERS for form in FORMS]
    + [(name, form) for name in OTHERS for form in FORMS[:2]],
    ids=str,
)
def test_optimizer_and_clipping_follow_the_cpu(name, settings):
    models = [model := small_model(), copy.deepcopy(model).to("opencl")]
    for model in models:
        optimizer = getattr(torch.optim, name)(model.parameters(), 0.01, **settings)
        for step in range(4):
            optimizer.zero_grad()
            loss_of(model).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            nn.utils.clip_grad_value_(model.parameters(), 0.2)
            optimizer.step()
            if step == 1:
                optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    assert_close(models[1].cpu().state_dict(), models[0].state_dict(), rtol=1e-4, atol=1e-5)


def test_fused_adam_notices_a_step_count_that_was_changed():
    results = []
    for device in "cpu", "opencl":
        x = torch.ones(3, device=device, requires_grad=True)
        x.grad = torch.ones_like(x)
        optimizer = torch.optim.Adam([x], 0.1, fused=True)
        for count in 0, 0, 40, 0:
            optimizer.step()
            optimizer.state[x]["step"].data.add_(count) if count else None
        results.append(x.detach().cpu())
    assert_close(*results)


def test_moving_a_model_keeps_its_parameters_and_their_ties():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    weight = model[1].weight = model[0].weight
    for device in "opencl", "cpu":
        model.to(device)
        assert model[0].weight is model[1].weight is weight and weight.device.type == device


def test_seed_repeats_and_dropout_has_its_chance():
    def draw():
        ones = torch.ones(1000, device="opencl")
        drawn = torch.randn_like(ones), torch.randint(3, 9, (1000,), device="opencl")
        return torch.stack([functional.dropout(ones, 0.25), *drawn]).cpu()

    torch.manual_seed(5)
    first, state, second = draw(), torch.opencl.get_rng_state(), draw()
    assert not first.equal(second)
    torch.opencl.set_rng_state(state)
    assert draw().equal(second)
    torch.manual_seed(5)
    assert draw().equal(first)
    assert 200 < (first[0] == 0).sum() < 300 and first[0].max() == pytest.approx(4 / 3)
    assert abs(first[1].mean()) < 0.1 and abs(first[1].std() - 1) < 0.1
    assert first[2].unique().tolist() == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("is_reentrant", [True, False])
def test_checkpointing_repeats_the_dropout(is_reentrant):
    model, gradients = small_model(0.5).to("opencl"), []
    x = torch.randn(4, 2, 6, 6, device="opencl", requires_grad=True)
    for run in model, lambda x: checkpoint(model, x, use_reentrant=is_reentrant):
        torch.manual_seed(1)
        x.grad = None
        run(x).square().sum().backward()
        gradients.append(x.grad)
    assert gradients[0].equal(gradients[1])


@pytest.mark.parametrize(
    ("dtype", "fused"), [(torch.float16, False), (torch.float16, True), (torch.bfloat16, False)]
)
def test_autocast_trains_and_the_scaler_skips_overflows(dtype, fused):
    model = small_model().to("opencl")
    plain, types = loss_of(model).item(), []
    model[-1].register_forward_hook(lambda *seen: types.append(seen[-1].dtype))
    optimizer = torch.optim.Adam(model.parameters(), 0.05, fused=fused)
    scaler = torch.amp.GradScaler("opencl", 2.0**19, growth_interval=3)
    losses, scales = [], []
    for _ in range(10):
        optimizer.zero_grad()
        with torch.autocast("opencl", dtype):
            loss = loss_of(model)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
        scales.append(math.log2(scaler.get_scale()))
    assert set(types) == {dtype} and loss.dtype == torch.float32
    assert losses[0] == pytest.approx(plain, rel=0.02) and losses[-1] < 0.7 * plain
    if dtype == torch.float16:
        assert scales[0] == 18 and losses[1] == losses[0] and scales[-1] > min(scales)
    else:
        assert scales[:4] == [19, 19, 20, 20]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("place", ["tensor", "leaf", "module", "function", "node", "accumulated"])
def test_hook_that_raises_leaves_the_device_usable(place, error):
    def fail(*_):
        raise error("from the hook")

    class Failing(torch.autograd.Function):
        forward, backward = staticmethod(lambda _, x: x + 1), staticmethod(fail)

    model = small_model().to("opencl")
    if place == "module":
        model[1].register_full_backward_hook(fail)
    loss = loss_of(model)
    if place == "function":
        loss = Failing.apply(loss)
    {
        "tensor": loss.register_hook,
        "leaf": model[0].weight.register_hook,
        "node": loss.grad_fn.register_hook,
        "accumulated": model[0].weight.register_post_accumulate_grad_hook,
    }.get(place, id)(fail)
    with pytest.raises(error, match="from the hook"):
        loss.backward()
    loss_of(other := small_model().to("opencl")).backward()
    assert other[0].weight.grad.abs().sum() > 0


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("workers", [0, 2])
def test_data_loader_may_fork_and_pin(workers):
    total = torch.zeros((), device="opencl")
    loader = torch.utils.data.DataLoader(range(10), 2, True, num_workers=workers, pin_memory=True)
    for batch in loader:
        total += batch.to("opencl", non_blocking=True).sum()
    assert total.item() == 45


def test_ahead_of_time_compilation_has_gradients():
    model = small_model().to("opencl")
    x = torch.randn(4, 2, 6, 6, device="opencl", requires_grad=True)
    runs = model, torch.compile(model, backend="aot_eager", fullgraph=True)
    assert_close(*(torch.autograd.grad(run(x).square().sum(), x)[0].cpu() for run in runs))


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layer_follows_the_cpu(kind):
    layer, x, results = kind(3, 4, 2), torch.randn(5, 2, 3), []
    for device in "cpu", "opencl":
        y = layer.to(device)(x.to(device))[0]
        gradients = torch.autograd.grad(y.square().sum(), list(layer.parameters()))
        results.append([each.cpu() for each in (y, *gradients)])
    assert_close(*results)


def test_data_parallel_takes_a_batch_from_the_host():
    layer, x = nn.Linear(3, 2), torch.randn(4, 3)
    expected = layer(x)
    assert_close(nn.DataParallel(layer.to("opencl"))(x).cpu(), expected)


def test_lazy_layer_moves_before_it_has_a_shape():
    layer = nn.LazyConv2d(4, 1).to("opencl")
    assert layer(torch.ones(1, 3, 2, 2, device="opencl")).shape == (1, 4, 2, 2)
    assert nn.LazyLinear(4, device="opencl").cpu().has_uninitialized_params()


def test_loss_scale_beyond_float16_keeps_its_range():
    x, scale = torch.tensor([2.0**-10, 0.5]).half().to("opencl"), torch.tensor(65536.0)
    for factor in scale, scale.to("opencl"):
        assert (x * factor).tolist() == [64, 32768]
        assert (x * factor).div_(factor).equal(x)


def test_float16_loss_over_more_labels_than_float16_counts_has_a_gradient():
    x = torch.zeros(1, 2, 256, 512, dtype=torch.float16, device="opencl", requires_grad=True)
    loss = functional.cross_entropy(x, x.new_zeros(1, 256, 512, dtype=torch.int64))
    loss.backward(torch.full_like(loss, 1024))
    assert x.grad[0, :, 0, 0].tolist() == pytest.approx([-(2.0**-8), 2.0**-8], rel=2e-3)


def test_encoder_with_a_padding_mask_follows_the_cpu(monkeypatch):
    monkeypatch.setenv("CLPOOL_TORCH_FALLBACK", "quiet")
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1).eval()
    x, mask = torch.randn(2, 3, 4), torch.tensor([[False, False, True]] * 2)
    expected = encoder(x, src_key_padding_mask=mask)
    with torch.no_grad():
        found = encoder.to("opencl")(x.to("opencl"), src_key_padding_mask=mask.to("opencl"))
    assert_close(found.cpu()[:, :2], expected[:, :2])


def test_autocast_widens_for_detection_and_does_not_reach_a_fallback(monkeypatch):
    ops = pytest.importorskip("torchvision.ops")
    monkeypatch.setenv("CLPOOL_TORCH_FALLBACK", "quiet")
    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2.1]], device="opencl")
    with torch.autocast("opencl"):
        assert ops.nms(boxes, boxes[:, 3].half(), 0.5).tolist() == [1]
    with torch.autocast("cpu"):
        assert torch.addbmm(boxes[0, 0], boxes[None], boxes.T[None]).dtype == torch.float32
