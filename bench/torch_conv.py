"""PyTorch's convolution passes, for torch_peer.py."""

from collections.abc import Callable

import torch


def convolution(
    workload: dict[str, str], result: dict[str, str], x: torch.Tensor
) -> Callable[[], list[torch.Tensor]]:
    """One pass alone, through the operators that autograd calls, with weights in x's layout."""
    extra = dict(setting.split("=") for setting in workload["extra"].split(","))
    groups, rank = int(extra.get("groups", 1)), x.dim() - 2
    outputs, inputs = int(extra["out"]), x.shape[1] // groups
    taps = [int(workload["kernel"])] * rank
    if result["layout"] == "nhwc":
        w = torch.rand(outputs, *taps, inputs, dtype=x.dtype).movedim(-1, 1)
    else:
        w = torch.rand(outputs, inputs, *taps, dtype=x.dtype)
    stride, padding = [int(workload["stride"])] * rank, [int(workload["pad"])] * rank
    geometry = stride, padding, [1] * rank, False, [0] * rank, groups
    x = x.detach()
    if result["pass"] == "forward":
        return lambda: [torch.ops.aten.convolution(x, w, None, *geometry)]
    gy = torch.rand_like(torch.ops.aten.convolution(x, w, None, *geometry))
    wanted = [result["pass"] == "input", result["pass"] == "weights", False]
    return lambda: list(torch.ops.aten.convolution_backward(gy, x, w, None, *geometry, wanted))
