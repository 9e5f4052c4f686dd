import clpool
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
import pytest
from numpy.testing import assert_array_equal

COMPLETE = cl.command_execution_status.COMPLETE
X = np.random.default_rng(0).integers(-99, 99, (2, 3, 6, 8)).astype(np.float32)


@pytest.fixture(scope="module")
def context():
    name = clpool.current_device().name
    devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
    return cl.Context([next(device for device in devices if device.name.strip() == name)])


@pytest.fixture
def queue(context):
    return cl.CommandQueue(context)


@pytest.mark.parametrize(
    "view", [lambda x: x, lambda x: x[1:, :, ::-1, 1::2], lambda x: x.transpose((0, 3, 1, 2))]
)
def test_views_give_what_numpy_gives_and_stay_on_the_queue(queue, view):
    results = clpool.max_pool2d(view(cla.to_device(queue, X)), 2, return_indices=True)
    expected = clpool.max_pool2d(view(X), 2, return_indices=True)
    for result, wanted in zip(results, expected, strict=True):
        assert result.queue is queue
        assert result.events[0].command_queue == queue
        assert result.strides == wanted.strides
        order = tuple(np.argsort(wanted.strides))
        assert_array_equal(result.transpose(order).get(), wanted.transpose(order))


def test_epilogues_and_fractional_and_quantised_pooling_give_what_numpy_gives(queue):
    def chain(x, w, samples, levels):
        y = clpool.conv3d(x, w, padding=(1, 0, 0), residual=x, activation="relu")
        return (
            clpool.fractional_max_pool3d(y, 2, (1, 3, 5), samples=samples),
            clpool.quantized_avg_pool2d(levels, 2, scale=1, zero_point=3, output_scale=2),
        )

    given = X, np.ones((2, 2, 3, 1, 1), "f"), np.full((1, 2, 3), 0.7, "f"), X.astype(np.int8)
    results = chain(*(cla.to_device(queue, array) for array in given))
    for result, expected in zip(results, chain(*given), strict=True):
        assert_array_equal(result.get(), expected)


def test_gradients_chain_on_the_device_with_the_caller_s_allocator(queue):
    def chain(x, w):
        y, indices = clpool.max_pool2d(clpool.conv2d(x, w), 2, return_indices=True)
        gy = clpool.max_unpool2d(y, indices, 2)
        gradients = clpool.conv2d_backward(gy, x, w)
        second = clpool.conv2d_double_backward(gradients, gy, x, w)
        return *gradients, *second, clpool.cat(clpool.split(x, [0, 1, 2], 1), 1)

    w = np.ones((2, 3, 1, 1), np.float32)
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    results = chain(cla.to_device(queue, X, allocator=pool), cla.to_device(queue, w))
    for result, expected in zip(results, chain(X, w), strict=True):
        assert result.allocator is pool
        assert_array_equal(result.get(), expected)


@pytest.mark.parametrize("order", [0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE])
def test_a_call_returns_at_once_and_runs_after_its_input_s_events(context, queue, order):
    x = cla.to_device(cl.CommandQueue(context, properties=order), np.zeros_like(X))
    # The same call on this array ends first, so the other has had the time to run.
    control = x.with_queue(cl.CommandQueue(context)).copy()
    control.finish()
    source = cla.to_device(queue, X)
    gate = cl.UserEvent(context)
    try:
        x.add_event(cl.enqueue_copy(queue, x.data, source.data, wait_for=[gate]))
        y = clpool.avg_pool2d(x, 2)
        clpool.avg_pool2d(control, 2).finish()
        assert y.events[0].command_execution_status > COMPLETE
    finally:
        gate.set_status(COMPLETE)
    assert_array_equal(y.get(queue), clpool.avg_pool2d(X, 2))


def test_an_empty_batch_works(queue):
    assert clpool.avg_pool2d(cla.empty(queue, (0, 3, 4, 4), np.float32), 2).shape == (0, 3, 2, 2)


def test_indices_can_be_checked(queue):
    with pytest.raises(clpool.Error, match="7"):
        clpool.check_indices(cla.to_device(queue, np.array([[0, 7]])), [4], 2)


def test_arrays_that_cannot_work_together_are_refused(context, queue):
    x = cla.to_device(queue, X)
    with pytest.raises(TypeError, match=r"numpy\.ndarray and pyopencl"):
        clpool.cat([x, X])
    with pytest.raises(ValueError, match="queue"):
        clpool.cat([x.with_queue(None)])
    elsewhere = cla.to_device(cl.CommandQueue(cl.Context(context.devices)), X)
    with pytest.raises(clpool.Error, match="another context"):
        clpool.cat([x, elsewhere])
