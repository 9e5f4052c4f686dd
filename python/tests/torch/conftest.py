from random import Random

import pytest
import torch


@pytest.fixture(autouse=True)
def random(request):
    """Seeds PyTorch too, by the test's name, so that a test alone repeats its failure."""
    random = Random(request.node.name)
    torch.manual_seed(random.getrandbits(32))
    return random
