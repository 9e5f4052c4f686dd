"""PyTorch's own samples for its operators, from the installed package."""

import clpool.torch
import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch_comparison import to_second_order

PREFIX = "nn.functional."
NAMES = ["fractional_max_pool2d", "fractional_max_pool3d", "conv3d"]
NAMES += [f"conv_transpose{rank}d" for rank in (1, 2, 3)]
OPERATORS = {op.name.removeprefix(PREFIX): op for op in op_db if op.name.startswith(PREFIX)}


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("name", NAMES)
def test_samples_match_to_second_order(name):
    samples = list(OPERATORS[name].sample_inputs("cpu", torch.float64))
    assert len(samples) > 4
    for sample in samples:
        given = [sample.input, *sample.args]
        count = sum(isinstance(value, torch.Tensor) for value in given)

        def run(module, given=given, count=count, settings=sample.kwargs):
            def layer(*tensors):
                torch.manual_seed(0)  # for the samples that a fractional window draws
                return getattr(module, name)(*tensors, *given[count:], **settings)

            return to_second_order(layer, given[:count])

        torch.testing.assert_close(
            run(clpool.torch), run(torch.nn.functional), rtol=1e-11, atol=1e-9
        )
