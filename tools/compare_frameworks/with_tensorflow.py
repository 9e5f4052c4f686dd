"""TensorFlow on the CPU, through tf.nn, in its own channels-last order."""

from random import Random
from typing import Any

import numpy as np
import tensorflow as tf

from case import Array, Case, Offers, Results, Windows, draw_case
from framework import UNSTABLE_SPECIALS, Framework

KERAS_NAMES = {"max": "MaxPooling", "avg": "AveragePooling"}
MODES = ("valid", "same", "same")


def to_tensorflow(values: Array) -> Any:
    return tf.constant(np.moveaxis(values, 1, -1))


def to_numpy(tensor: Any) -> Array:
    return np.moveaxis(np.asarray(tensor), -1, 1)


def pool(case: Case, x: Any) -> tuple[Any, ...]:
    keras_name = f"{KERAS_NAMES[case.kind]}{case.rank}D"
    if case.placement == "global":
        return (getattr(tf.keras.layers, f"Global{keras_name}")(keepdims=True)(x),)
    # tf.nn has no default stride; the Keras layers do.
    stride = case.stride or getattr(tf.keras.layers, keras_name)(case.size).strides
    padding: object = case.padding.upper()
    if case.padding == "explicit":
        padding = [[0, 0], *map(list, zip(case.pad_low, case.pad_high, strict=True)), [0, 0]]
    if case.is_dilated:
        return (tf.nn.pool(x, case.size, case.kind.upper(), stride, padding, None, case.dilation),)
    if case.with_indices:
        whole_tensor = case.index_format is not None
        return tuple(
            tf.nn.max_pool_with_argmax(
                x, case.size, stride, padding, include_batch_in_index=whole_tensor
            )
        )
    return (getattr(tf.nn, f"{case.kind}_pool{case.rank}d")(x, case.size, stride, padding),)


class TensorFlow(Framework):
    version = f"TensorFlow {tf.__version__}"

    def draw(self, source: Random) -> Case:
        kind = source.choice(["max", "max", "avg"])
        if kind == "max" and source.random() < 0.5:
            offers = Offers(ranks=(2,), dtypes=("float32", "float64", "float16"), paddings=MODES)
            case = draw_case(source, "tensorflow", kind, offers)
            case.with_indices = True
            case.index_format = source.choice([None, "tensor-channels-last"])
            return case
        offers = Offers(paddings=MODES, dilation=True, other_placements=("global",))
        if kind == "max" and source.random() < 0.3:
            offers = Offers(ranks=(1, 2), pads="uneven")
        case = draw_case(source, "tensorflow", kind, offers)
        case.from_values = kind == "max"
        if case.is_dilated and source.random() < 0.8:
            case.stride, case.padding = (1,) * case.rank, "valid"
        return case

    def forward(self, case: Case, x: Array) -> Results:
        results = map(to_numpy, pool(case, to_tensorflow(x)))
        return dict(zip(("y", "indices"), results, strict=False))

    def gradients(self, case: Case, x: Array, gy: Array, ggx: Array, windows: Windows) -> Results:
        if (case.kind, case.placement) == ("max", "global") and windows.has_nan.any():
            return {}  # it fills such a plane's gradient with NaN
        source = to_tensorflow(x)
        with tf.GradientTape() as tape:
            tape.watch(source)
            y = pool(case, source)[0]
        return {"gx": to_numpy(tape.gradient(y, source, to_tensorflow(gy)))}

    def deliberate_windows(self, case: Case, windows: Windows) -> dict[str, Array]:
        if case.kind != "max" or case.with_indices:
            return {}
        if case.placement == "global":
            reason = "the global maximum propagates NaN, and shares its gradient among ties"
            return {reason: windows.has_nan | windows.tied}
        reasons = {UNSTABLE_SPECIALS: windows.special}
        if case.rank == 3:
            reasons["in 3-D an infinite maximum passes no gradient"] = windows.infinite
        return reasons

    def deliberate_case(self, case: Case) -> str | None:
        too_short = case.padding != "same" and any(over > 0 for over in case.overshoots())
        if too_short and (case.kind == "max" or case.is_dilated):
            return "an input shorter than the window is refused by some kernels and not by others"
        return None


FRAMEWORK = TensorFlow()
