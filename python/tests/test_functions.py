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
        (lambda: clpool.cat(clpool.split(X, 3, -1)[::-1], -1), [4, 1, 2, 3]),
        (lambda: clpool.split_backward([None, W], X, 2, 2), [0, 0, 1, 10]),
    ],
)
def test_known_answers(call, expected):
    assert_array_equal(call(), [[expected]])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.uint8])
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
