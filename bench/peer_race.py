"""Prepares the peers of a case, checks their answers and times them."""

import math
import sys
import time
from collections.abc import Callable, Sequence

import torch
from peer_case import Case, Unsuited
from peer_cudnn import cudnn_ways
from peer_layers import LAYERS as OTHER_LAYERS
from peer_onnxruntime import onnxruntime_ways
from peer_regions import regions
from peer_torch import LAYERS, Layer, Run, compiled_ways
from torch import Tensor

PEERS: dict[str, Callable[[Case, Layer], Sequence[Run]]] = {
    "pytorch": lambda _, layer: layer.ways,
    "torch.compile": compiled_ways,
    "cudnn": cudnn_ways,
    "onnxruntime": onnxruntime_ways,
}

# Of the error's norm to the answer's. Sums may be taken in any order.
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 5e-3, torch.bfloat16: 4e-2}
TOLERANCES[torch.uint8] = 1e-2  # a step in 128, since the peers differ over ties
# About 0.2 ms, which is more than Python takes to queue a launch.
TRIALS = 3


def choose_gpu(name: str) -> bool:
    """Makes the CUDA device of that name the current one, if there is one."""
    names = [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())]
    if name in names:
        torch.cuda.set_device(names.index(name))
    return name in names


def set_up(device: torch.device, name: str) -> str:
    """Returns a description of the peers' versions and hardware. `name` is the OpenCL device's."""
    torch.manual_seed(0)
    if device.type == "cpu":
        return f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads"
    if not torch.cuda.is_available():
        raise Unsuited(f"PyTorch {torch.__version__} finds no CUDA device")
    if name and not choose_gpu(name):
        raise Unsuited(f"no CUDA device is called {name}")
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    cudnn = torch.backends.cudnn.version()
    return f"PyTorch {torch.__version__}, cuDNN {cudnn}, {torch.cuda.get_device_name()}"


def milliseconds(run: Run, launches: int, device: torch.device) -> float:
    """For each launch. Results are dropped at once, so that the next takes over their memory."""
    finish = torch.get_device_module(device).synchronize
    finish()
    began = time.perf_counter()
    for _ in range(launches):
        run()
    finish()
    return 1e3 * (time.perf_counter() - began) / launches


def check(run: Run, expected: Sequence[Tensor]) -> None:
    # Outputs are preallocated or recycled, so one could hold the answer from before.
    for result in run():
        result.detach().fill_(math.nan if result.is_floating_point() else 0)
    del result
    for result, answer in zip(run(), expected, strict=True):
        if result.shape != answer.shape:
            raise Unsuited(f"its answer is {list(result.shape)}, not {list(answer.shape)}")
        exact = answer.to(torch.promote_types(answer.dtype, torch.float32))
        error, size = (result.detach() - exact).norm().item(), exact.norm().item()
        if not error <= TOLERANCES[answer.dtype] * size:
            raise Unsuited(f"its answer is off PyTorch's by {error:.3g} in a norm of {size:.3g}")


def quickest(ways: Sequence[Run], device: torch.device) -> Run:
    if len(ways) == 1:
        return ways[0]
    return min(ways, key=lambda way: min(milliseconds(way, 1, device) for _ in range(TRIALS)))


def prepare(case: Case, names: Sequence[str], title: str) -> dict[str, Run]:
    """The peers that give PyTorch's answer. The others say why not on stderr."""

    def excuse(name: str, error: Exception) -> None:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        print(f"{name} skips {title}: {reason}", file=sys.stderr, flush=True)

    try:
        layer = (LAYERS | OTHER_LAYERS).get(case.op, regions)(case)
        expected = [
            result.int_repr() if result.is_quantized else result.clone()
            for result in layer.ways[0]()
        ]
    except RuntimeError as error:
        excuse("pytorch", error)
        return {}
    runs = {}
    for name in names:
        try:
            ways = PEERS[name](case, layer)
            for way in ways:
                if way is not layer.ways[0]:
                    check(way, expected)
            if ways:
                runs[name] = quickest(ways, case.device)
        except Exception as error:  # A compiler fails in many ways, and the rest can still run.
            excuse(name, error)
    return runs
