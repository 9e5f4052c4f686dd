"""A part of the sweep that opinfo.py runs whole."""

import opinfo
import pytest
from clpool.torch._device import elementwise
from torch.testing._internal.common_methods_invocations import op_db

# Each window and rank of these compiles a program.
SLOW = "pool", "conv", "interpolate", "upsample", "pad", "local_response"
SAMPLE = [op for op in op_db[::6] if not any(word in op.name for word in SLOW)]
NATIVE = """
    add div.floor_rounding pow clamp where masked_fill sum var argmax any cat flip gather
    index_select index_add scatter index_put __getitem__ addmm softmax nn.functional.gelu
    nn.functional.batch_norm nn.functional.group_norm nn.functional.layer_norm as_strided
    nn.functional.cross_entropy nn.functional.smooth_l1_loss linalg.vector_norm arange
"""
BY_NAME = {opinfo.name_of(op): op for op in op_db}


@pytest.mark.parametrize("op", SAMPLE, ids=opinfo.name_of)
def test_any_operator_gives_the_cpus_answer(op):
    _, failures = opinfo.sweep(op, "float32", 2)
    assert not failures


@pytest.mark.parametrize("name", NATIVE.split())
def test_native_operator_is_right_to_second_order(name):
    counts, failures = opinfo.sweep(BY_NAME[name], "float64,int64", 4)
    assert not failures
    assert counts["native"] > counts["host"]


def test_wrong_kernel_is_noticed(monkeypatch):
    monkeypatch.setitem(elementwise._CODES, "SIN", elementwise._CODES["COS"])
    assert opinfo.sweep(BY_NAME["sin"], "float32")[1]
