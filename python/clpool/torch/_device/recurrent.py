"""The cells of LSTM and GRU, which PyTorch expects of any device and does not have for the CPU."""

from torch import Tensor

from .dispatch import KEY, library

Bias = Tensor | None


def _biased(gates: Tensor, bias: Bias) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm(x: Tensor, h: Tensor, c: Tensor, x_bias: Bias = None, h_bias: Bias = None) -> object:
    admit, keep, candidate, emit = (_biased(x, x_bias) + _biased(h, h_bias)).chunk(4, 1)
    cell = keep.sigmoid() * c + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell, x.new_empty(0)


def _gru(x: Tensor, h: Tensor, state: Tensor, x_bias: Bias = None, h_bias: Bias = None) -> object:
    xs, hs = _biased(x, x_bias).chunk(3, 1), _biased(h, h_bias).chunk(3, 1)
    candidate = (xs[2] + (xs[0] + hs[0]).sigmoid() * hs[2]).tanh()
    return candidate + (xs[1] + hs[1]).sigmoid() * (state - candidate), x.new_empty(0)


# Autograd follows their parts, so the last result, a workspace for the gradient, stays empty.
for _key in KEY, f"Autograd{KEY}":
    library("aten").impl("_thnn_fused_lstm_cell", _lstm, _key)
    library("aten").impl("_thnn_fused_gru_cell", _gru, _key)
