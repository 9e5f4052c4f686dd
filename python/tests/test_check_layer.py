import clpool
import numpy as np
import pytest


@pytest.fixture
def x(rng):
    return rng.normal(size=(3, 2, 4))


def backward(gy, x):
    return gy * np.cos(x)


def failures(report):
    assert not report
    return {name for name, result in report.results.items() if result.verdict == "failed"}


def test_a_right_layer_passes_in_any_memory_order(x):
    def double_backward(ggx, gy, x):
        return ggx * np.cos(x), -ggx * gy * np.sin(x)

    report = clpool.check_layer(np.sin, x.T[::-1], backward, double_backward, inference=np.sin)
    assert {result.verdict for result in report.results.values()} == {"passed"}


def test_a_wrong_gradient_is_traced_to_its_element(x):
    def faulty(gy, x):
        gx = backward(gy, x)
        gx[:, 1, 2] *= 2
        return gx

    report = clpool.check_layer(np.sin, x, faulty)
    result = report.results["gradient"]
    assert failures(report) == {"gradient"}
    assert result.element[1:] == (1, 2)
    assert result.actual == pytest.approx(2 * result.expected, rel=1e-3)
    assert result.message in str(report)


def test_a_missing_second_order_term_fails(x):
    def linear(ggx, gy, x):
        return backward(ggx, x)

    report = clpool.check_layer(np.sin, x, backward, linear, piecewise_linear=True)
    assert failures(report) == {"second-order"}


def test_a_changed_input_fails_and_the_caller_s_array_is_untouched(x):
    before = x.copy()
    assert "inputs" in failures(clpool.check_layer(lambda x: np.sin(x, out=x), x))
    assert (x == before).all()


@pytest.mark.parametrize("spoil", [np.ravel, np.float32])
def test_a_gradient_of_the_wrong_shape_or_type_fails(x, spoil):
    assert failures(clpool.check_layer(np.sin, x, lambda *a: spoil(backward(*a)))) == {"shapes"}


def test_mixing_samples_fails_unless_declared(x):
    def centre(x):
        return x - x.mean(axis=0)

    assert failures(clpool.check_layer(centre, x)) == {"batch"}
    assert clpool.check_layer(centre, x, mixes_samples=True)


def test_inference_may_leave_out_the_last_outputs(x):
    report = clpool.check_layer(lambda x: (x.max(2), x.argmax(2)), x, inference=lambda x: x.max(2))
    assert report.results["inference"].verdict == "passed"


def test_inputs_can_be_declared_to_have_no_gradient(x):
    assert clpool.check_layer(np.multiply, (x, x), lambda gy, a, b: (gy * b, None), no_gradient=[1])
    assert not clpool.check_layer(np.multiply, (x, x), lambda gy, a, b: (gy * b, None))


def test_a_callable_s_exception_reaches_the_caller(x):
    with pytest.raises(ZeroDivisionError):
        clpool.check_layer(np.sin, x, lambda gy, x: 1 / 0)
