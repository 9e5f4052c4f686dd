"""Arguments reach the library as meant, and bad ones are refused."""

import clpool
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def row(*values, dtype=np.float32):
    return np.array([[values]], dtype)


X = row(1, 2, 3, 4)
W = row(1, 10)
BYTES = row(250, 251, 0, 3, dtype=np.uint8)
FLAGS = row(0, 0, 1, 1, dtype=bool)
PLAIN = {"scale": 1, "zero_point": 0}
SAMPLES = np.full((1, 1, 2), 0.5, np.float32)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: clpool.max_pool1d(X, 3, 2, "same"), [3, 4]),
        (lambda: clpool.max_pool1d(X, 3, 2, "same_lower"), [2, 4]),
        (lambda: clpool.max_pool1d(X, 3, 2, "valid"), [3]),
        (lambda: clpool.max_pool1d(X, 3, 2, [(2, 0)]), [1, 3]),
        (lambda: clpool.max_pool1d(X, [2], [], dilation=np.int64(2)), [3]),
        (lambda: clpool.max_pool1d(X, 3, ceil_mode=True), [3, 4]),
        (lambda: clpool.max_pool1d(X, 3, like="chainer"), [3, 4]),
        (lambda: clpool.max_pool1d(X, 3, ceil_mode=False, like="chainer"), [3]),
        (lambda: clpool.max_pool1d(X, 2, like="onnx"), [2, 3, 4]),
        (lambda: clpool.max_pool1d(X, 2, return_indices=True, like="torch7")[1], [2, 4]),
        (lambda: clpool.avg_pool1d(X, 2, padding=1), [0.5, 2.5, 2]),
        (lambda: clpool.avg_pool1d(X, 2, 2, 1, False, False), [1, 2.5, 4]),
        (lambda: clpool.avg_pool1d(X, 2, padding=1, like="tensorflow"), [1, 2.5, 4]),
        (lambda: clpool.avg_pool1d(input=X, kernel_size=2, divisor_override=-1), [-3, -7]),
        (lambda: clpool.sum_pool1d(X, 2), [3, 7]),
        (lambda: clpool.lp_pool1d(X, 1, 3, ceil_mode=True), [6, 12]),
        (lambda: clpool.lp_pool1d(X, 1, 3, 3, True, like="onnx"), [6, 4]),
        (lambda: clpool.adaptive_max_pool1d(X, 3, like="theano"), [2, 3, 4]),
        (lambda: clpool.adaptive_avg_pool1d(X, [None]), [1, 2, 3, 4]),
        (lambda: clpool.max_pool1d_backward(row(5), row(1, 2, 2), 3), [0, 5, 0]),
        (lambda: clpool.max_pool1d_backward(row(5), row(1, 2, 2), 3, like="theano"), [0, 5, 5]),
        (
            lambda: clpool.max_unpool1d(W, row(1, 4, dtype=int), 2, output_size=(1, 1, 5)),
            [0, 1, 0, 0, 10],
        ),
        (lambda: clpool.convert_indices(row(1, 2, dtype=int), [4], 2, to="window"), [1, 0]),
        (lambda: clpool.convert_indices(row(1, 2, dtype=int), [4], to="plane-from-one"), [2, 3]),
        (lambda: clpool.conv1d(X, W, np.ones(1, "f"), padding="same"), [22, 33, 44, 5]),
        (lambda: clpool.conv_transpose1d(W, W, None, 2, 0, 1), [1, 10, 10, 100, 0]),
        (lambda: clpool.max_pool1d(X - 3, 2, activation="relu"), [0, 1]),
        (lambda: clpool.max_pool1d(X - 3, 2, return_indices=True, activation="relu")[1], [-1, 3]),
        (lambda: clpool.adaptive_max_pool1d(X - 3, 2, activation=("leaky_relu", 2)), [-2, 1]),
        (lambda: clpool.avg_pool1d(X, 2, activation=("clamp", None, 2)), [1.5, 2]),
        (lambda: clpool.sum_pool1d(X, 2, activation="relu6"), [3, 6]),
        (lambda: clpool.lp_pool1d(X, 1, 2, activation=["clamp", 4, None]), [4, 7]),
        (lambda: clpool.conv1d(X, W, residual=row(-30, 0, 1), activation="relu"), [0, 32, 44]),
        (lambda: clpool.conv_transpose1d(W, W, residual=row(1, 2, 3)), [2, 22, 103]),
        (lambda: clpool.sum_pool1d(BYTES, 2), [245, 3]),
        (lambda: clpool.sum_pool1d(BYTES, 2, dtype=np.int32), [501, 3]),
        (lambda: clpool.sum_pool1d(FLAGS, 3, 1, dtype=int), [1, 2]),
        (lambda: clpool.max_pool1d(FLAGS, 2), [False, True]),
        (lambda: clpool.cat(clpool.split(FLAGS, 3, -1)[::-1], -1), [True, False, False, True]),
        (lambda: clpool.quantized_avg_pool1d(BYTES, 2, **PLAIN), [250, 2]),
        (lambda: clpool.quantized_avg_pool1d(BYTES, 2, **PLAIN, output_scale=0.5), [255, 3]),
        (lambda: clpool.quantized_avg_pool1d(BYTES, 2, 2, 1, scale=2, zero_point=9), [129, 125, 6]),
        (
            lambda: clpool.quantized_adaptive_avg_pool1d(BYTES, 1, **PLAIN, output_zero_point=4),
            [130],
        ),
        (lambda: clpool.fractional_max_pool2d(X[None], (1, 2), (1, 2), samples=SAMPLES), [[2, 4]]),
        (
            lambda: clpool.fractional_max_unpool2d(W[None], row(3, 0, dtype=int)[None], X.shape),
            [[10, 0, 0, 1]],
        ),
        (lambda: clpool.cat(clpool.split(X, 3, -1)[::-1], -1), [4, 1, 2, 3]),
        (lambda: clpool.split_backward([None, W], X, 2, 2), [0, 0, 1, 10]),
    ],
)
def test_known_answers(call, expected):
    assert_array_equal(call(), [[expected]])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.uint8, np.int16, np.uint32])
def test_results_keep_the_type(dtype):
    y = clpool.max_pool1d(X.astype(dtype), 2)
    assert y.dtype == dtype
    assert y.tolist() == [[[2, 4]]]


def test_unbatched_and_empty_inputs_work():
    assert clpool.max_pool1d(X[0], 2).tolist() == [[2, 4]]
    assert clpool.max_pool1d(X[:0], 2).shape == (0, 1, 2)
    assert [part.shape for part in clpool.split(X[:0], 2)] == [(0, 1, 4)]
    assert clpool.conv1d_backward(X[:0, :, 1:], X[:0], W)[1].tolist() == [[[0, 0]]]


def test_masked_out_gradients_are_none():
    gx, gw, gb = clpool.conv1d_backward(X[..., 1:], X, W, output_mask=(False, False, True))
    assert (gx, gw, gb.tolist()) == (None, None, [9])


def test_the_library_s_refusal_is_an_error_with_its_text_and_status():
    with pytest.raises(clpool.Error, match="gy is 1x1x4, but this window over 1x1x4") as caught:
        clpool.avg_pool1d_backward(X, X, 2)
    assert caught.value.status == "CLPOOL_SHAPE_MISMATCH"


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: clpool.max_pool1d(X, 2.0), TypeError, "kernel_size must be an integer"),
        (lambda: clpool.max_pool1d(X, 2**64 + 2), ValueError, "kernel_size"),
        (lambda: clpool.max_pool1d(X, (2, 2)), ValueError, "one entry or 1"),
        (lambda: clpool.max_pool1d(X, 2, 0), ValueError, "stride is 0"),
        (lambda: clpool.max_pool1d(X, 2, padding="full"), ValueError, "valid, same"),
        (lambda: clpool.max_pool1d(X, 2, like="caffe"), ValueError, "pytorch, torch7"),
        (lambda: clpool.max_pool1d(X.astype(complex), 2), TypeError, "no type complex128"),
        (lambda: clpool.max_pool1d(np.ma.array(X), 2), TypeError, "mask"),
        (lambda: clpool.max_pool1d(None, 2), TypeError, "NoneType"),
        (lambda: clpool.max_pool3d(X, 2), clpool.Error, "needs 5 axes"),
        (lambda: clpool.avg_pool1d(X, 2, divisor_override=0), ValueError, "zero"),
        (lambda: clpool.adaptive_avg_pool1d(X, 0), ValueError, "output_size is 0"),
        (lambda: clpool.max_unpool1d(W, row(1, 9, dtype=int), 2), clpool.Error, "9"),
        (lambda: clpool.check_indices(row(1, 4, dtype=int), [4]), clpool.Error, "4"),
        (lambda: clpool.max_pool1d(X, 2, activation="swish"), ValueError, "relu, clamp"),
        (lambda: clpool.max_pool1d(X, 2, activation=np.tanh), TypeError, "a name such as"),
        (lambda: clpool.max_pool1d(X, 2, activation="clamp"), ValueError, "takes 2 numbers"),
        (lambda: clpool.max_pool1d(X, 2, activation=("relu", 6)), ValueError, "takes 0 numbers"),
        (lambda: clpool.max_pool1d(BYTES, 2, activation="relu"), clpool.Error, "floating point"),
        (lambda: clpool.conv1d(X, W, residual=X), clpool.Error, "residual is 1x1x4"),
        (lambda: clpool.avg_pool1d(FLAGS, 2), clpool.Error, "bool"),
        (lambda: clpool.sum_pool1d(X, 2, dtype=np.int64), clpool.Error, "int64"),
        (lambda: clpool.quantized_avg_pool1d(X, 2, **PLAIN), clpool.Error, "int8 or uint8"),
        (lambda: clpool.quantized_avg_pool1d(BYTES, 2, scale=1), TypeError, "zero_point"),
        (
            lambda: clpool.quantized_avg_pool1d(BYTES, 2, **PLAIN, output_scale=0),
            ValueError,
            "is 0",
        ),
        (lambda: clpool.fractional_max_pool2d(X, 1, samples=SAMPLES), ValueError, "output_ratio"),
        (lambda: clpool.fractional_max_pool2d(X, 2, 1, samples=SAMPLES), clpool.Error, "too few"),
        (lambda: clpool.conv1d(X, None), TypeError, "w must be an array"),
        (lambda: clpool.conv1d(X, W, groups=0), ValueError, "groups is 0"),
        (lambda: clpool.conv1d_backward(X, X, W), clpool.Error, "4"),
        (
            lambda: clpool.conv_transpose1d_backward(X, W, W, output_mask=(True, False, False)),
            clpool.Error,
            "4",
        ),
        (lambda: clpool.split(X, [1, 1], 2), clpool.Error, "add up"),
        (lambda: clpool.split(X, [1], 2**32), ValueError, "dim"),
        (lambda: clpool.split(np.zeros([1] * 9), 1), ValueError, "9 axes"),
        (lambda: clpool.split(np.broadcast_to(X[0, 0, 0], 2**40), 1), clpool.Error, "1 to 4096"),
        (lambda: clpool.cat([]), ValueError, "no arrays"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, kind, text):
    with pytest.raises(kind, match=text):
        call()
