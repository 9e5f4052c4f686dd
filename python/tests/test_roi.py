"""ROI pooling on NumPy and PyOpenCL arrays. tests/torch compares it with torchvision."""

import clpool
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from numpy.testing import assert_allclose, assert_array_equal

X = np.arange(2 * 3 * 6 * 8, dtype=np.float32).reshape(2, 3, 6, 8)
BOXES = np.array([[1, 0, 0, 4, 4], [0, 2, 1, 6, 5]], np.float32)


def test_a_bin_of_a_ramp_is_its_middle_or_its_last_cell():
    assert_allclose(
        clpool.roi_align(X, BOXES, 2)[:, 0], [[[153, 155], [169, 171]], [[19, 21], [35, 37]]]
    )
    y, indices = clpool.roi_pool(X, BOXES, (1, 2), return_indices=True)
    assert indices[:, 0].tolist() == [[[34, 36]], [[44, 46]]]
    assert_array_equal(y[:, 0], indices[:, 0] + [[[144]], [[0]]])


@pytest.mark.parametrize("function", [clpool.roi_align, clpool.roi_pool])
def test_every_form_of_boxes_gives_the_same(function):
    expected = function(X, BOXES, 3)
    for boxes in BOXES.astype(int), BOXES.astype(float), BOXES.tolist(), np.asfortranarray(BOXES):
        assert_array_equal(function(X, boxes, 3), expected)
    assert_array_equal(function(X, BOXES[:, 1:], 3, batch_indices=np.array([1, 0])), expected)
    assert_array_equal(function(X, [BOXES[1:, 1:], BOXES[:1, 1:]], 3), expected[::-1])
    assert_array_equal(function(X, [[], [[0, 0, 4, 4]]], 3), expected[:1])
    assert function(X, BOXES[:0], 3).shape == function(X, [], 3).shape == (0, 3, 3, 3)


@pytest.mark.parametrize(
    "box",
    [
        [2, 0, 0, 4, 4],
        [-0.5, 0, 0, 4, 4],
        [0, np.nan, 0, 4, 4],
        [0, 0, 0, 4, 2e7],
        [0, 9, 9, 12, 12],
    ],
)
def test_a_box_that_is_left_out_or_outside_gives_zeros_and_no_gradient(box):
    grad = np.ones((1, 3, 2, 2), np.float32)
    y, indices = clpool.roi_pool(X, [box], 2, return_indices=True)
    assert not y.any()
    assert (indices == -1).all()
    assert not clpool.roi_align(X, [box], 2).any()
    assert not clpool.roi_align_backward(grad, X, [box]).any()
    assert not clpool.roi_pool_backward(grad, X, [box]).any()


def test_each_gradient_is_the_transpose_of_its_layer():
    grad = np.random.default_rng(0).integers(-9, 9, (2, 3, 2, 2)).astype(np.float32)
    y, indices = clpool.roi_pool(X, BOXES, 2, return_indices=True)
    assert np.vdot(clpool.roi_pool_backward(grad, X, BOXES, indices=indices), X) == np.vdot(grad, y)
    assert_array_equal(clpool.roi_pool_double_backward(X, BOXES, indices), y)
    gx = clpool.roi_align_backward(grad, X, BOXES, 0.5, 2, True)
    assert_allclose(
        np.vdot(gx, X), np.vdot(grad, clpool.roi_align(X, BOXES, 2, 0.5, 2, True)), 1e-5
    )


def test_pyopencl_arrays_stay_on_their_queue():
    name = clpool.current_device().name
    devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
    queue = cl.CommandQueue(cl.Context([next(d for d in devices if d.name.strip() == name)]))
    x, boxes = cla.to_device(queue, X), cla.to_device(queue, BOXES)
    y = clpool.roi_align(x, boxes, 2)
    assert y.queue == queue
    expected = clpool.roi_pool_backward(clpool.roi_align(X, BOXES, 2), X, BOXES)
    assert_array_equal(clpool.roi_pool_backward(y, x, boxes).get(), expected)


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"output_size": 0}, ValueError, "output_size is 0"),
        ({"output_size": (1, 2, 3)}, ValueError, "output_size"),
        ({"spatial_scale": 0}, ValueError, "spatial_scale is 0"),
        ({"spatial_scale": -1}, clpool.Error, "spatial_scale is -1"),
        ({"mode": "sum"}, ValueError, "avg, onnx_max"),
        ({"boxes": BOXES[:, 1:]}, clpool.Error, "K x 5 without"),
        ({"boxes": [BOXES, BOXES]}, ValueError, "must be K x 4"),
        ({"boxes": [BOXES[:, 1:]] * 3}, ValueError, "for 3 images"),
        ({"input": X[0]}, clpool.Error, "N x C x H x W"),
    ],
)
def test_a_bad_argument_is_named(settings, error, cause):
    with pytest.raises(error, match=cause):
        clpool.roi_align(**{"input": X, "boxes": BOXES, "output_size": 2} | settings)
