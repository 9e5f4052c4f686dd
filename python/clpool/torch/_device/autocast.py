"""What torch.autocast("opencl") converts. The lists follow those that PyTorch has for CUDA."""

import functools
from typing import Any

import torch
from torch import Tensor

from .._internals import schema, tree_map, without_autocast
from .._tensors import DEVICE_TYPE
from .dispatch import KEY, implement, library, overload

_NARROWED = """
    conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding conv_transpose1d
    conv_transpose2d.input conv_transpose3d.input convolution _convolution prelu linear matmul mm mv
    bmm addmm addmv addr addbmm baddbmm einsum linalg_vecdot linalg_multi_dot
    scaled_dot_product_attention
"""
_IN_FLOAT32 = """
    acos asin cosh sinh tan erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt softplus
    pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar layer_norm native_layer_norm group_norm
    cosine_similarity poisson_nll_loss cosine_embedding_loss nll_loss nll_loss2d cross_entropy_loss
    hinge_embedding_loss kl_div l1_loss smooth_l1_loss huber_loss mse_loss margin_ranking_loss
    multilabel_margin_loss soft_margin_loss triplet_margin_loss multi_margin_loss
    binary_cross_entropy binary_cross_entropy_with_logits dist pdist cdist renorm logsumexp
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_linear1d upsample_bilinear2d
    upsample_trilinear3d upsample_bicubic2d grid_sampler
    softmax.int log_softmax.int sum sum.dim_IntList prod prod.dim_int cumsum cumprod
    linalg_vector_norm norm.Scalar norm.ScalarOpt_dim _upsample_bilinear2d_aa _upsample_bicubic2d_aa
    ctc_loss.IntList ctc_loss.Tensor torchvision::nms torchvision::deform_conv2d
    torchvision::roi_align torchvision::roi_pool torchvision::ps_roi_align torchvision::ps_roi_pool
"""
_WIDENED = "addcdiv addcmul atan2 bilinear cross dot vdot index_put scatter_add tensordot"


def _is_eligible(value: Any) -> bool:
    is_here = isinstance(value, Tensor) and value.device.type == DEVICE_TYPE
    return is_here and value.is_floating_point() and value.dtype != torch.float64


def _converting(name: str, policy: str, *args: Any, **kwargs: Any) -> Any:
    op, dtype = overload(name), torch.get_autocast_dtype(DEVICE_TYPE)
    types: list[torch.dtype] = []
    tree_map(lambda value: types.append(value.dtype) if _is_eligible(value) else None, args)
    if policy is _IN_FLOAT32 or (policy is _WIDENED and set(types) != {dtype}):
        dtype = torch.float32
    # A result's type that the caller chose stands.
    named = dict(zip((each.name for each in schema(op).arguments), args, strict=False), **kwargs)
    with without_autocast():
        if named.get("dtype") is None:
            args = tree_map(lambda value: value.to(dtype) if _is_eligible(value) else value, args)
        return op(*args, **kwargs)


library("_").fallback(torch.library.fallthrough_kernel, f"Autocast{KEY}")
for _policy in _NARROWED, _IN_FLOAT32, _WIDENED:
    for _name in _policy.split():
        implement(_name, functools.partial(_converting, _name, _policy), f"Autocast{KEY}")
