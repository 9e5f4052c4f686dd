"""Runs one case both ways and judges the results."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from clpool import Error as ClpoolError

from binding import Library
from case import Array, Case, Results
from framework import Framework
from with_clpool import Pooling

ROUNDINGS = 32  # allowed between two orders of dividing, adding and raising to powers
STORAGE_EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7}
POOLED_RESULTS = ("y", "indices", "ggy")


class Difference(Exception):
    """clpool and the framework disagree."""


@dataclass
class Tally:
    cases: Counter[str] = field(default_factory=Counter)
    arrays: Counter[str] = field(default_factory=Counter)
    deliberate: Counter[str] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)


def unequal(case: Case, ours: Array, theirs: Array) -> Array:
    """Maxima, indices, sums and integers must be the same; the rest may differ by rounding."""
    a, b = ours.astype(np.float64), theirs.astype(np.float64)
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    if case.is_float and case.kind in ("avg", "lp"):
        epsilon = np.finfo("float64" if case.dtype == "float64" else "float32").eps
        magnitude = np.abs(np.where(np.isfinite(b), b, 0))
        arithmetic = ROUNDINGS * epsilon * magnitude.max(initial=1)
        storage = STORAGE_EPSILON.get(case.dtype, 0) * magnitude
        with np.errstate(invalid="ignore"):
            same |= np.abs(a - b) <= arithmetic + storage
    differs: Array = ~same
    return differs


class Comparison:
    def __init__(self, library: Library, framework: Framework, case: Case, tally: Tally) -> None:
        self.framework, self.case, self.tally = framework, case, tally
        self.ours = Pooling(library, case)
        self.excuses: dict[str, Array] = {}
        self.excuses_used: set[str] = set()

    def run(self) -> None:
        try:
            outcome = self._unpool() if self.case.unpool else self._pool()
        except Difference as difference:
            outcome = "deliberate"
            if reason := self.framework.deliberate_case(self.case):
                self.excuses_used.add(reason)
            else:
                outcome = "different"
                self.tally.differences.append(f"{difference}\n    {self.case}")
        if outcome == "equal" and self.excuses_used:
            outcome = "deliberate"
        self.tally.cases[outcome] += 1
        self.tally.deliberate.update(self.excuses_used)

    def _pool(self) -> str:
        case, x = self.case, self.case.input()
        their_case, our_refusal = case, None
        try:
            if case.via_pytorch:
                their_case = self.ours.in_pytorch_terms()
            else:
                self.ours.check_accepted()
        except ClpoolError as error:
            if case.via_pytorch:
                return "without PyTorch settings"
            our_refusal = error
        try:
            theirs = self.framework.forward(their_case, x)
        except Exception as their_refusal:
            return refused(our_refusal, their_refusal)
        if our_refusal:
            return refused(our_refusal, None)

        windows = self.ours.windows()
        self.excuses = self.framework.deliberate_windows(case, windows)
        pooled = self.ours.forward()
        self._check(pooled, theirs)
        if case.is_float and not case.via_pytorch and pooled["y"].size:
            gy, ggx = case.small_integers(1, pooled["y"].shape), case.small_integers(2, x.shape)
            for mask in self.excuses.values():
                gy[mask] = 0
            if theirs := self.framework.gradients(case, x, gy, ggx, windows):
                self._check(self.ours.gradients(pooled, gy, ggx), theirs)
        return "equal"

    def _unpool(self) -> str:
        case = self.case
        try:
            self.ours.check_accepted()
        except ClpoolError:
            return "with nothing to unpool"
        no_maximum = self.ours.windows().nothing_above_lowest
        if no_maximum.size == 0 or no_maximum.any():
            return "with nothing to unpool"
        pooled = self.ours.forward()
        # Unlike maxima, these values differ where indices repeat.
        y, indices = case.small_integers(0, pooled["y"].shape), pooled["indices"]
        our_refusal = None
        try:
            ours = self.ours.unpool(y, indices, self.framework.unpooling_adds)
        except ClpoolError as error:
            our_refusal = error
        try:
            theirs = self.framework.unpool(case, y, indices)
        except Exception as their_refusal:
            return refused(our_refusal, their_refusal)
        if our_refusal:
            return refused(our_refusal, None)

        self._check({"unpooled": ours}, {"unpooled": theirs})
        gx, ggy = case.small_integers(1, ours.shape), case.small_integers(2, y.shape)
        if case.is_float and (gradients := self.framework.unpool_gradients(case, indices, gx, ggy)):
            self._check(self.ours.unpool_gradients(indices, gx, ggy), gradients)
        return "equal"

    def _check(self, ours: Results, theirs: Results) -> None:
        for name, expected in theirs.items():
            actual = ours[name]
            if actual.shape != expected.shape:
                raise Difference(f"{name} is {actual.shape} here and {expected.shape} there")
            differs = unequal(self.case, actual, expected)
            if name == "y" and "indices" in theirs and self.framework.keeps_sign_of_zero:
                differs |= (actual == 0) & (np.signbit(actual) != np.signbit(expected))
            for reason, mask in self.excuses.items():
                if name in POOLED_RESULTS and (differs & mask).any():
                    self.excuses_used.add(reason)
                    differs &= ~mask
            if differs.any():
                at = tuple(np.argwhere(differs)[0].tolist())
                raise Difference(f"{name}{list(at)} is {actual[at]} here and {expected[at]} there")
            self.tally.arrays[name] += 1


def refused(ours: Exception | None, theirs: Exception | None) -> str:
    if ours and theirs:
        return "refused by both"
    reason = " ".join(str(ours or theirs).split())[:300]
    raise Difference(f"only {'clpool' if ours else 'the framework'} refuses: {reason}")
