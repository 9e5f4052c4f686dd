"""The C library's other layers between the pools give what PyTorch's do, and so does training."""

import ctypes
import itertools
import math
import os
import re
import subprocess

import pytest
import torch
from c_layers import call, view
from clpool import _structs as c
from torch import nn
from torch.nn import functional
from torch.testing import assert_close


def like(*tensors):
    return [torch.full_like(tensor, 7).detach() for tensor in tensors]


def trained(*shape):
    return torch.randn(*shape).requires_grad_()


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("shape", [(4, 5), (3, 5, 6, 7), (0, 5, 2)], ids=str)
def test_batch_norm(training, shape):
    inputs, gy = [trained(*shape), trained(5), trained(5)], torch.randn(shape)
    running = torch.randn(5), torch.rand(5) + 0.5
    theirs = [each.clone() for each in running]
    y = functional.batch_norm(inputs[0], *theirs, *inputs[1:], training, 0.3)
    norm, results, gradients = c.Norm(1e-5, 0.3, 0, training), like(y, *running), like(*inputs)
    call("batch_norm", norm, *inputs, *running, *results)
    call("batch_norm_backward", norm, *inputs[:2], *results[1:], gy, *gradients)
    assert_close([results[0], *running], [y, *theirs])
    assert_close(gradients, torch.autograd.grad(y, inputs, gy))


@pytest.mark.parametrize(
    ("groups", "shape"), [(1, (7, 6)), (2, (2, 6, 5)), (6, (2, 6, 3, 4)), (2, (0, 6, 5))]
)
def test_group_layer_and_instance_norm(groups, shape):
    inputs, gy = [trained(*shape), trained(6), trained(6)], torch.randn(shape)
    y = functional.group_norm(inputs[0], groups, *inputs[1:])
    norm, statistics = c.Norm(1e-5, 0, groups), torch.empty(2, shape[0], groups)
    (ours,), gradients = like(y), like(*inputs)
    call("group_norm", norm, *inputs, ours, *statistics)
    call("group_norm_backward", norm, *inputs[:2], *statistics, gy, *gradients)
    assert_close([ours, *gradients], [y, *torch.autograd.grad(y, inputs, gy)])


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_normalising_in_place_is_right_far_from_zero(layout):
    x = (1e4 + torch.randn(4, 16, 64, 64)).contiguous(memory_format=layout)
    expected = functional.batch_norm(x.double(), None, None, training=True).float()
    call("batch_norm", c.Norm(1e-5, 0, 0, True), x, None, None, None, None, x, None, None)
    assert_close(x, expected, rtol=0, atol=4e-3)  # four units in the mean's last place


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@pytest.mark.parametrize("variant", ["general", "cpu_vectors"])
def test_softmax_with_infinities(name, variant):
    x, gy = torch.randn(6, 40) * 30, torch.randn(6, 40)
    x[0, 3], x[1, 39], x[2, 0], x[3], x[4, :20] = (
        math.nan,
        math.inf,
        -math.inf,
        -math.inf,
        -math.inf,
    )
    y = getattr(functional, name)(x.requires_grad_(), -1)
    ours, gx = like(y, x)
    call(name, -1, x, ours, variant=variant)
    call(f"{name}_backward", -1, ours, gy, gx, variant=variant)
    assert_close([ours, gx], [y, *torch.autograd.grad(y, x, gy)], equal_nan=True)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("targets", ["labels", "ignored", "probabilities"])
@pytest.mark.parametrize("plane", [(), (3, 4)], ids=str)
def test_cross_entropy(reduction, targets, plane):
    x, weights, target = trained(6, 5, *plane), torch.rand(5), torch.randint(5, (6, *plane))
    target[: 6 if targets == "ignored" else 1] = -100
    target = torch.rand(x.shape) if targets == "probabilities" else target
    loss = functional.cross_entropy(x, target, weights, reduction=reduction)
    settings = c.Loss(["mean", "sum", "none"].index(reduction), True, ignored_label=-100)
    (ours, gx), gloss, bad = like(loss, x), torch.randn_like(loss), torch.tensor(9)
    call("cross_entropy", settings, x, target, weights, ours, bad)
    call("cross_entropy_backward", settings, x, target, weights, gloss, gx)
    assert_close([ours, gx], [loss, *torch.autograd.grad(loss, x, gloss)], equal_nan=True)
    assert bad == 0


@pytest.mark.parametrize("soft", [False, True])
def test_cross_entropy_with_a_large_offset_and_infinities(soft):
    x = torch.randn(5, 70) + 1e5
    x[0, 0] = x[1, 69] = x[2, 3] = -math.inf
    target = torch.rand(5, 70).softmax(1) if soft else torch.tensor([0, 69, 4, 0, 69])
    expected, losses = functional.cross_entropy(x, target, reduction="none"), torch.empty(5)
    call("cross_entropy", c.Loss(2), x, target, None, losses, None)
    assert_close(losses, expected)


def test_a_16_bit_gradient_of_a_gather_is_rounded_once():
    gx, ones = torch.empty(2).bfloat16(), torch.ones(3000)
    call("gather_backward", 0, ones.bfloat16(), ones.long(), gx)
    assert gx.tolist() == [0, 3008]


def test_bad_labels_and_indices_are_reported_and_reach_no_memory():
    x, labels = torch.zeros(4, 2), torch.tensor([1, 2, -1, 2**40])
    losses, bad, y = torch.empty(4), torch.tensor(0), torch.empty(4, 4)
    call("cross_entropy", c.Loss(2), x, labels, None, losses, bad)
    assert losses.isnan().tolist() == [False, True, True, True]
    assert bad == 3
    call("gather", 1, x, labels, y)
    assert y.isnan().tolist() == [[False, True, True, True]] * 4
    call("gather_backward", 1, torch.ones(4, 4), labels, x)
    assert x.tolist() == [[0, 1]] * 4


def test_gather_and_index_select():
    x = trained(4, 5, 6)
    for select, indices in (
        (torch.gather, torch.randint(5, (3, 9, 6))),
        (torch.index_select, torch.tensor([4, 4, 0])),
    ):
        y = select(x, 1, indices)
        (ours, gx), gy = like(y, x), torch.randn_like(y)
        call("gather", -2, x, indices, ours)
        call("gather_backward", -2, gy, indices, gx)
        assert_close([ours, gx], [y, *torch.autograd.grad(y, x, gy)])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((5, 3), (3, 9)),
        ((9, 3), (3, 5)),
        ((4, 5, 3), (3, 2)),
        ((5, 3), (4, 3, 2)),
        ((7, 2, 3), (7, 3, 4)),
        ((2, 64, 70), (2, 70, 65)),
        ((3, 0), (0, 2)),
        ((0, 2, 3), (0, 3, 2)),
    ],
    ids=str,
)
def test_products_with_a_bias_an_epilogue_or_accumulation(a, b):
    a, b = torch.randn(a), torch.randn(*b[:-2], b[-1], b[-2]).mT
    before, bias = torch.randn_like(a @ b), torch.randn(b.shape[-1])
    plain, added, fused = before.clone(), before.clone(), before.clone()
    call("matmul", a, b, bias, plain)
    call("matmul", a, b, bias, added, accumulate=True)
    epilogue = c.Epilogue(activation=1, residual=view(fused))
    call("matmul", a, b, None, fused, epilogue=ctypes.pointer(epilogue))
    expected = [a @ b + bias, a @ b + bias + before, (a @ b + before).relu()]
    assert_close([plain, added, fused], expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "linear", "aligned"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_resizing(mode, rank, random):
    linear = {
        "mode": ["linear", "bilinear", "trilinear"][rank - 1],
        "align_corners": mode == "aligned",
    }
    for factors in [None] * 12 + [(1.7, 2.5, 0.6)[:rank]]:
        x = trained(2, 3, *(random.randint(4 if factors else 1, 14) for _ in range(rank)))
        size = None if factors else [random.randint(1, 23) for _ in range(rank)]
        y = functional.interpolate(
            x, size, factors, **({"mode": mode} if "nearest" in mode else linear)
        )
        resizing = c.Resizing(
            {"nearest": 0, "nearest-exact": 1}.get(mode, 2),
            mode == "aligned",
            factors=factors or (),
        )
        (ours, gx), gy = like(y, x), torch.randn_like(y)
        call("resize", resizing, x, ours, variant="general")
        call("resize_backward", resizing, gy, gx, variant="general")
        assert_close([ours, gx], [y, *torch.autograd.grad(y, x, gy)], rtol=1e-5, atol=3e-5)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize("variant", ["general", "cpu_vectors"])
def test_padding_and_cropping(mode, variant):
    for borders in itertools.product([0, 4] if mode == "circular" else [-1, 4], [1, 3], repeat=2):
        x = trained(2, 3, 5, 37)
        y = functional.pad(x, borders, mode, 1.5 if mode == "constant" else None)
        border = c.Border(
            ["constant", "reflect", "replicate", "circular"].index(mode),
            low=borders[2::-2],
            value=1.5,
        )
        (ours, gx), gy = like(y, x), torch.randn_like(y)
        call("pad", border, x, ours, variant=variant)
        call("pad_backward", border, gy, gx, variant=variant)
        assert_close([ours, gx], [y, *torch.autograd.grad(y, x, gy)])


@pytest.mark.parametrize(
    ("key", "counter", "words"),
    [  # The known answers that Salmon and others publish with Random123.
        (0, 0, (0x6B200159, 0x99BA4EFE)),
        (2**64 - 1, 2**64 - 1, (0x1CB996FC, 0xBB002BE7)),
        (0x03707344_13198A2E, 0x85A308D3_243F6A88, (0xC4923A9C, 0x483DF7A0)),
    ],
)
def test_the_bits_are_threefrys(key, counter, words):
    y = torch.empty(1, dtype=torch.float64)
    call("uniform", c.Random(key, counter), 0.0, 1.0, y)
    assert int(y.item() * 2**53) == (words[0] << 32 | words[1]) >> 11


def test_a_seed_gives_one_stream_in_every_layout_and_variant():
    whole, turned, tail = torch.empty(90, 70), torch.empty(70, 90).T, torch.empty(70)
    call("uniform", c.Random(5), -1.0, 2.0, whole, variant="cpu_vectors")
    call("uniform", c.Random(5), -1.0, 2.0, turned, variant="gpu_elements")
    call("uniform", c.Random(5, 89 * 70), -1.0, 2.0, tail, variant="general")
    assert torch.equal(whole, turned)
    assert torch.equal(whole[-1], tail)


def test_the_distributions_have_their_moments():
    x, mask, count = torch.empty(10**5), torch.empty(10**5, dtype=torch.bool), 10**5
    call("normal", c.Random(1), 3.0, 2.0, x, variant="general")
    assert_close([x.mean().item(), x.std().item()], [3.0, 2.0], rtol=0, atol=8 / count**0.5)
    y = x.clone()
    call("dropout", c.Random(2), 0.2, y, y, mask, variant="general")
    assert_close(y, x * mask / 0.8)
    assert abs(mask.float().mean() - 0.8) < 2 / count**0.5
    call(
        "bernoulli",
        c.Random(3),
        0.0,
        torch.tensor([0, 0.3, 1, 0]),
        mask.view(-1, 4),
        variant="general",
    )
    assert_close(mask.view(-1, 4).float().mean(0), torch.tensor([0, 0.3, 1, 0]), rtol=0.05, atol=0)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "dampening": 0.1, "weight_decay": 0.1}),
        ("SGD", {"momentum": 0.8, "nesterov": True, "maximize": True}),
        ("Adam", {"weight_decay": 0.1, "maximize": True}),
        ("Adam", {"amsgrad": True, "betas": (0.5, 0.6)}),
        ("AdamW", {"weight_decay": 0.1}),
    ],
)
def test_optimizers_with_a_changing_rate(name, settings):
    theirs = [trained(3, 4), trained(0), trained(()), trained(5000)]
    optimizer = getattr(torch.optim, name)(theirs, lr=1, **settings)
    group = optimizer.param_groups[0]
    ours = [[p.detach().clone(), *torch.zeros(4, *p.shape)] for p in theirs]
    known = {key: group[key] for key, _ in c.Optimizer._fields_ if key in group}
    known |= dict(zip(["beta1", "beta2"], group.get("betas", []), strict=False))
    for step in range(1, 5):
        group["lr"], listed = 0.1 / step, (c.Parameter * len(ours))()
        for i, (p, tensors) in enumerate(zip(theirs, ours, strict=True)):
            p.grad = tensors[1].normal_().clone()
            listed[i] = c.Parameter(*map(view, tensors[: 5 if group.get("amsgrad") else 4]))
        call(name.lower()[:4], c.Optimizer(group["lr"], step=step, **known), listed, len(ours))
        optimizer.step()
        assert_close([tensors[0] for tensors in ours], theirs)


def segnet_batches():
    """As examples/train_segnet.c draws them."""
    state = 1

    def draw(count):
        nonlocal state
        state = (state * 1664525 + 1013904223) % 2**32
        return (state >> 16) % count

    y, x = torch.meshgrid(torch.arange(48), torch.arange(48), indexing="ij")
    while True:
        labels, noise = torch.zeros(2, 8, 48, 48, dtype=torch.int64)
        for n in range(8):
            for label in 1, 2, 3:
                labels[n][(x - draw(48)) ** 2 + (y - draw(48)) ** 2 < (7 + draw(8)) ** 2] = label
            noise[n] = torch.tensor([draw(128) for _ in range(48 * 48)]).view(48, 48)
        stripes = ((labels & 1) * (y // 2) + (labels >> 1) * (x // 2)) % 2
        yield (((64 * stripes - 32) * (labels > 0) + noise - 64) / 96)[:, None], labels


def test_the_c_segnet_takes_pytorchs_first_steps_and_learns(tmp_path):
    example = os.environ["CLPOOL_TRAIN_SEGNET"]
    printed = subprocess.run(
        [example], cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    widths = itertools.pairwise([1, 16, 32, 16, 16])
    blocks = [
        nn.Sequential(nn.Conv2d(i, o, 3, padding=1, bias=False), nn.BatchNorm2d(o), nn.ReLU())
        for i, o in widths
    ]
    head = nn.Conv2d(16, 4, 3, padding=1)
    nn.init.zeros_(head.bias)
    parameters = list(nn.Sequential(*blocks, head).parameters())
    for seed, p in enumerate(parameters):
        if p.dim() == 4:
            call(
                "uniform",
                c.Random(seed),
                -(p[0].numel() ** -0.5),
                p[0].numel() ** -0.5,
                p,
                variant="general",
            )
    optimizer, losses = torch.optim.Adam(parameters, 0.01), []
    for x, labels in itertools.islice(segnet_batches(), 5):
        x, outer = functional.max_pool2d(blocks[0](x), 2, return_indices=True)
        x, inner = functional.max_pool2d(blocks[1](x), 2, return_indices=True)
        x = blocks[2](functional.max_unpool2d(x, inner, 2))
        loss = functional.cross_entropy(
            head(blocks[3](functional.max_unpool2d(x, outer, 2))), labels
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    ours = [float(number) for number in re.findall(r"loss (\S+)", printed)]
    assert_close(ours[:2], losses[:2], rtol=2e-5, atol=0)
    assert_close(ours[:5], losses, rtol=1e-3, atol=0)  # a near tie in a pool may go either way
    assert float(re.search(r"(\S+)%", printed)[1]) > 95
    assert (tmp_path / "segnet.png").read_bytes().startswith(b"\x89PNG")
