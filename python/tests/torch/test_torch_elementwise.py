"""The C library's elementwise functions and reductions give what PyTorch's do."""

import itertools
import math
import os

import pytest
import torch
from c_layers import call, elementwise
from clpool._library import FUNCTIONS, lib
from clpool._structs import Reduction
from torch.nn import functional

aten = torch.ops.aten
# The others have PyTorch's own names.
FORMULAS = {
    "COPY": torch.clone,
    "RANGE": lambda a, b: a + b * torch.arange(len(a)),
    "NEGATE": torch.neg,
    "TRUNC_DIVIDE": lambda a, b: torch.div(a, b, rounding_mode="trunc"),
    "POWER": torch.pow,
    "WHERE": lambda a, b, c: torch.where(a != 0, b, c),
    "MULTIPLY_ADD": torch.addcmul,
    "ADDCMUL": lambda a, b, c, d: a + d * b * c,
    "ADDCDIV": lambda a, b, c, d: a + d * b / c,
    "EQUAL": torch.eq,
    **{f"IS_{name.upper()}": getattr(torch, f"is{name}") for name in ("nan", "inf", "finite")},
    **{name.upper(): getattr(torch, f"logical_{name}") for name in ("not", "and", "or", "xor")},
    **{f"BIT_{n.upper()}": getattr(torch, f"bitwise_{n}") for n in ("not", "and", "or", "xor")},
    "GELU_TANH": lambda a: functional.gelu(a, approximate="tanh"),
    "RELU_BACKWARD": lambda a, b: aten.threshold_backward(a, b, 0),
    "LEAKY_RELU_BACKWARD": lambda a, b, c: aten.leaky_relu_backward(a, b, c, False),
    "ELU_BACKWARD": lambda a, b, c: aten.elu_backward(a, c, 1, 1, False, b),
    # PyTorch's has a sixth in float32, whatever the type.
    "HARDSIGMOID_BACKWARD": lambda a, b: torch.where(b.abs() < 3, a / 6, 0),
    "GELU_TANH_BACKWARD": lambda a, b: aten.gelu_backward(a, b, approximate="tanh"),
}
NUMBERS = {"LEAKY_RELU": [0.2], "ELU": [1.5], "HARDTANH_BACKWARD": [-1.0, 2.5]}
NUMBERS |= {f"{name}_BACKWARD": NUMBERS[name] for name in ("LEAKY_RELU", "ELU")}
INTEGERS = {*FUNCTIONS[: FUNCTIONS.index("SQRT")], "RELU"} - {"DIVIDE", "ADDCDIV", "LERP"}
EDGES = [0.0, 1, -1, 0.5, 2.5, -3, 3, 0.1, -7.25, 30, 1e-9, -200, math.inf, -math.inf, math.nan]
# Each function is a program of its own in the other variants, so few of them are tried by default.
COMPILED = {"SIN", "EXPM1", "TANH", "GELU_BACKWARD", "FLOOR_DIVIDE", "POWER", "RANGE", "LESS"}
VARIANTS = ["general", "cpu_vectors", *(["gpu_elements"] if os.getenv("CLPOOL_TEST_ALL") else [])]


def cases():
    dtypes = torch.float32, torch.float64, torch.int64
    for name, dtype, variant in itertools.product(FUNCTIONS, dtypes, VARIANTS):
        applies = name in INTEGERS if dtype == torch.int64 else not name.startswith("BIT_")
        usual = variant == "general" or (name in COMPILED and dtype == torch.float32)
        usual |= (name, dtype) == ("FMOD", torch.float64)
        if applies and (usual or os.getenv("CLPOOL_TEST_ALL")):
            yield pytest.param(name, dtype, variant, id=f"{name}-{dtype}-{variant}")


@pytest.mark.parametrize(("name", "dtype", "variant"), list(cases()))
def test_each_function_is_pytorchs(name, dtype, variant):
    numbers = NUMBERS.get(name, [])
    count = lib.clpool_function_operands(FUNCTIONS.index(name)) - len(numbers)
    edges = EDGES if dtype.is_floating_point else [0, 1, -1, 2, -3, 7, 12, 2**53 + 1, -(2**62)]
    rows = torch.tensor(list(itertools.product(edges, repeat=count)), dtype=dtype)
    rows = torch.cat([rows, (torch.randn(999, count) * 3).to(dtype)])
    if dtype == torch.int64 and ("DIVIDE" in name or name in ("REMAINDER", "FMOD")):
        rows = rows[rows[:, 1] != 0]
    if name == "HARDTANH_BACKWARD":  # PyTorch's vector and scalar code disagree on NaN
        rows = rows[~rows[:, 1].isnan()]
    if name.endswith("BACKWARD"):  # it would show where a slope underflows
        rows = rows[~rows[:, 0].isinf()]
    operands = [*rows.T.contiguous(), *numbers]
    formula = (
        FORMULAS.get(name) or getattr(torch, name.lower(), None) or getattr(aten, name.lower())
    )
    is_smooth = FUNCTIONS.index(name) >= FUNCTIONS.index("SQRT") and dtype == torch.float32
    wide = [each.double() if is_smooth else each for each in operands[:count]]
    expected = formula(*wide, *numbers)
    expected = expected if expected.dtype == torch.bool else expected.to(dtype)
    actual = elementwise(name, operands, torch.empty_like(expected), variant=variant)
    slack = torch.finfo(dtype).eps if dtype.is_floating_point else 0
    # Sums of products cancel, and so does 1 + erf(x).
    cancels = count > 2 or name == "RANGE" or "GELU" in name or "BACKWARD" in name
    cancels *= 8 if name == "GELU_TANH_BACKWARD" else 1  # PyTorch scales 1 - tanh(u)^2 by x^3
    floor = rows.abs().nan_to_num(0, 0).amax(1).clamp(min=1) * 8 * slack * cancels + 1e-37 * bool(
        slack
    )
    near = (actual == expected) | (actual.isnan() & expected.isnan())
    if slack and expected.dtype != torch.bool:
        near |= (actual - expected).abs() <= floor + 8 * slack * expected.abs().nan_to_num(0, 0)
    assert near.all(), (rows[~near][:5], actual[~near][:5], expected[~near][:5])


TYPES = [
    "float32",
    "float64",
    "float16",
    "bfloat16",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "bool",
]


@pytest.mark.parametrize("source", TYPES)
def test_casts(source):
    x = torch.tensor([0, 1, 2.5, 3.5, 100.75, 127, 0.25, 65.5]).to(getattr(torch, source))
    x = torch.cat([x, -x]) if x.dtype.is_signed else x
    for target in TYPES:
        expected = x.to(getattr(torch, target))
        assert torch.equal(elementwise("COPY", [x], torch.empty_like(expected)), expected), target


@pytest.mark.parametrize("variant", ["general", "cpu_vectors", "gpu_elements"])
def test_operands_broadcast_with_their_own_types_and_y_may_be_one(variant):
    y = torch.randn(3, 5, 70).permute(1, 0, 2)[:, :, 1:68]
    b, c = torch.randint(-5, 5, (3, 1), dtype=torch.int8), torch.randn(67 * 2).half()[::2]
    expected = y + b * c.float()
    torch.testing.assert_close(elementwise("MULTIPLY_ADD", [y, b, c], y, variant=variant), expected)


def test_numbers_keep_all_their_digits():
    whole = torch.tensor([3, -4])
    assert elementwise("ADD", [whole, 2**60 + 1], whole.clone()).tolist() == [2**60 + 4, 2**60 - 3]
    assert elementwise("LESS", [whole, 3.5], whole.bool()).tolist() == [True, True]
    assert elementwise("RANGE", [5, -2], torch.empty(3, 2).long().T).tolist() == [
        [5, 3, 1],
        [-1, -3, -5],
    ]
    assert elementwise("COPY", [0.1], torch.empty((), dtype=torch.float64)).item() == 0.1
    assert elementwise("FLOOR_DIVIDE", [whole, 0], whole.clone()).tolist() == [0, 0]
    assert elementwise("ADD", [torch.empty(0, 3), 1], torch.empty(0, 3)).shape == (0, 3)


REDUCTIONS = {
    "sum": (0, 0, torch.sum),
    "mean": (1, 0, torch.mean),
    "variance": (2, 0, torch.var),
    "deviation": (3, 0, torch.std),
    **{
        f"norm {p}": (4, p, lambda x, axes, p=p: torch.linalg.vector_norm(x, p, axes))
        for p in (0, 1, 2, 3.5, -1, math.inf, -math.inf)
    },
    "min": (5, 0, torch.amin),
    "max": (6, 0, torch.amax),
    "any": (7, 0, torch.any),
    "all": (8, 0, torch.all),
}


def reduced(kind, x, axes, y, indices=None, p=0, **launch):
    call("reduce", Reduction(kind, sum(1 << axis for axis in axes), p, 1), x, y, indices, **launch)
    return y


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize(
    "variant", VARIANTS[:1] + VARIANTS[1:] * bool(os.getenv("CLPOOL_TEST_ALL"))
)
def test_each_reduction_is_pytorchs(name, variant):
    kind, p, formula = REDUCTIONS[name]
    x = torch.randn(6, 19, 70).round(decimals=1)
    x[0, 0, 0], x[1, 1, 1], x[2, 2, 69], x[3, 3] = math.nan, math.inf, -math.inf, 0
    for axes in (0,), (2,), (0, 2), (1, 2):
        expected = formula(x, axes)
        actual = reduced(kind, x, axes, torch.empty_like(expected), p=p, variant=variant)
        torch.testing.assert_close(actual, expected, equal_nan=True, rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize("variant", ["general", "cpu_vectors", "gpu_elements"])
def test_an_extreme_has_the_first_index_and_nan_wins(variant):
    x = torch.randint(9, (3, 20000)).float()
    x[1, 777] = x[1, 15000] = math.nan
    x[2] = -math.inf
    y, indices = torch.empty(3), torch.empty(3, dtype=torch.int64)
    reduced(6, x, [1], y, indices, variant=variant)
    torch.testing.assert_close((y, indices), tuple(x.max(1)), equal_nan=True)


def test_integers_are_summed_exactly_and_nothing_sums_to_zero():
    x = torch.tensor([[2**60, 1, 1], [-1, -2, 4]])
    assert reduced(0, x, [1], x[:, 0].clone()).tolist() == [2**60 + 2, 1]
    assert reduced(0, x > 0, [0, 1], torch.tensor(0)).item() == 4
    assert reduced(0, torch.empty(2, 0), [1], torch.ones(2)).tolist() == [0, 0]
    assert reduced(1, torch.empty(2, 0), [1], torch.ones(2)).isnan().all()


@pytest.mark.parametrize("variant", ["general", "cpu_vectors", "gpu_elements"])
@pytest.mark.parametrize("axis", [0, 1])
def test_variance_is_right_far_from_zero(variant, axis):
    x = (1e4 + torch.randn(100000, 17)).movedim(0, axis).contiguous()
    actual = reduced(2, x, [axis], torch.empty(17), variant=variant)
    torch.testing.assert_close(actual, x.double().var(axis).float(), rtol=1e-5, atol=0)
