"""ONNX's published node tests, from the installed onnx package."""

import importlib

import clpool
import numpy as np
import onnx.backend.test.case.node as published
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx.helper import get_attribute_value

AUTO_PADS = {b"SAME_UPPER": "same", b"SAME_LOWER": "same_lower", b"VALID": "valid"}


def ranked(name, x):
    return getattr(clpool, f"{name}{x.ndim - 2}d")


def geometry(attributes):
    pads = attributes.pop("pads", [0, 0])
    pairs = list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True))
    return {
        "stride": attributes.pop("strides", 1),
        "dilation": attributes.pop("dilations", 1),
        "padding": AUTO_PADS.get(attributes.pop("auto_pad", None), pairs),
    }


def window(attributes):
    return {
        "kernel_size": attributes.pop("kernel_shape"),
        "ceil_mode": attributes.pop("ceil_mode", None),
        "like": "onnx",
        **geometry(attributes),
    }


def max_pool(attributes, x):
    order = "tensor-column-major" if attributes.pop("storage_order", 0) else None
    return ranked("max_pool", x)(x, return_indices=True, index_format=order, **window(attributes))


def average_pool(attributes, x):
    counts_padding = attributes.pop("count_include_pad", None)
    return [ranked("avg_pool", x)(x, count_include_pad=counts_padding, **window(attributes))]


def lp_pool(attributes, x):
    return [ranked("lp_pool", x)(x, attributes.pop("p", 2), **window(attributes))]


def global_lp_pool(attributes, x):
    return [ranked("lp_pool", x)(x, attributes.pop("p", 2), x.shape[2:], like="onnx")]


def max_unpool(attributes, y, indices, shape=None):
    return [ranked("max_unpool", y)(y, indices, output_size=shape, **window(attributes))]


def split(attributes, x, sizes=None):
    axis, count = attributes.pop("axis", 0), attributes.pop("num_outputs", attributes["outputs"])
    return clpool.split(x, -(-x.shape[axis] // count) if sizes is None else sizes, axis)


def conv_settings(attributes):
    attributes.pop("kernel_shape", None)
    return {"groups": attributes.pop("group", 1), **geometry(attributes)}


def conv(attributes, x, *parameters):
    return [ranked("conv", x)(x, *parameters, **conv_settings(attributes))]


def conv_transpose(attributes, x, *parameters):
    settings, extra = conv_settings(attributes), attributes.pop("output_padding", 0)
    function = ranked("conv_transpose", x)
    if "output_shape" in attributes:
        default = function(x, *parameters, **settings).shape[2:]
        extra = np.subtract(attributes.pop("output_shape"), default)
    return [function(x, *parameters, output_padding=extra, **settings)]


def roi_align(attributes, x, boxes, batch_indices):
    bins = attributes.pop("output_height"), attributes.pop("output_width")
    aligned = attributes.pop("coordinate_transformation_mode", b"half_pixel") == b"half_pixel"
    settings = attributes.pop("spatial_scale", 1), attributes.pop("sampling_ratio", 0), aligned
    mode = {b"avg": "avg", b"max": "onnx_max"}[attributes.pop("mode", b"avg")]
    return [clpool.roi_align(x, boxes, bins, *settings, batch_indices=batch_indices, mode=mode)]


EXACT = {
    "MaxPool": max_pool,
    "GlobalMaxPool": lambda _, x: [ranked("adaptive_max_pool", x)(x, 1, like="onnx")],
    "MaxUnpool": max_unpool,
    "Split": split,
    "Concat": lambda attributes, *parts: [clpool.cat(parts, attributes.pop("axis"))],
}
OPERATORS = EXACT | {
    "AveragePool": average_pool,
    "GlobalAveragePool": lambda _, x: [ranked("adaptive_avg_pool", x)(x, 1)],
    "LpPool": lp_pool,
    "GlobalLpPool": global_lp_pool,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "RoiAlign": roi_align,
}
BEYOND_CLPOOL = {
    "test_maxunpool_export_4d": "windows have at most three axes",
}
# This case and ONNX's reference evaluator count the cells that rounding up adds. ONNX Runtime does
# not, nor does clpool.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"

# Importing an operator's module makes its cases. collect_testcases() would make every operator's.
for operator in OPERATORS:
    importlib.import_module(f"{published.__name__}.{operator.lower()}")
CASES = [case for case in published._NodeTestCases if len(case.model.graph.node) == 1]


def test_every_operator_has_cases():
    assert {case.model.graph.node[0].op_type for case in CASES} == set(OPERATORS)


def test_the_disputed_average_differs_only_in_the_last_windows_divisor():
    (case,) = (case for case in CASES if case.name == DISPUTED)
    (((x,), (expected,)),) = case.data_sets
    settings = {"dilation": 2, "ceil_mode": True, "count_include_pad": True, "like": "onnx"}
    whole = clpool.avg_pool3d(x, 5, 3, divisor_override=125, **settings)
    assert_allclose(whole, expected, case.rtol, case.atol)
    counts = np.array([5] * 8 + [4])
    cells = np.einsum("i,j,k->ijk", counts, counts, counts)
    y = clpool.avg_pool3d(x, 5, 3, **settings)
    assert_allclose(y * cells / 125, expected, case.rtol, case.atol)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.name != DISPUTED], ids=lambda case: case.name
)
def test_node(case):
    if case.name in BEYOND_CLPOOL:
        pytest.skip(BEYOND_CLPOOL[case.name])
    (node,) = case.model.graph.node
    ((inputs, outputs),) = case.data_sets
    attributes = {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
    attributes["outputs"] = len(outputs)
    results = OPERATORS[node.op_type](attributes, *inputs)
    assert list(attributes) == ["outputs"], "an attribute was ignored"
    for result, expected in zip(results[: len(outputs)], outputs, strict=True):
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        if node.op_type in EXACT:
            assert_array_equal(result, expected)
        else:
            assert_allclose(result, expected, case.rtol, case.atol)
