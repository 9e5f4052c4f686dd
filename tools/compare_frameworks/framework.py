"""What a framework's module provides."""

from abc import ABC, abstractmethod
from random import Random

from case import Array, Case, Results, Windows

UNSTABLE_SPECIALS = "without indices, NaN wins or loses by its place, and -inf turns finite"


class Framework(ABC):
    """Arrays are in N, C, spatial order. An exception from forward() or unpool() is a refusal.
    Results that a framework lacks are left out."""

    version: str
    unpooling_adds = False
    keeps_sign_of_zero = True  # of the maximum that an index names

    @abstractmethod
    def draw(self, source: Random) -> Case: ...

    @abstractmethod
    def forward(self, case: Case, x: Array) -> Results:
        """Gives "y", and perhaps "indices"."""

    def gradients(self, case: Case, x: Array, gy: Array, ggx: Array, windows: Windows) -> Results:
        """Gives "gx", "ggy" and "second gx"."""
        return {}

    def unpool(self, case: Case, y: Array, indices: Array) -> Array:
        raise NotImplementedError

    def unpool_gradients(self, case: Case, indices: Array, gx: Array, ggy: Array) -> Results:
        """Gives "gy" and "ggx"."""
        return {}

    def deliberate_windows(self, case: Case, windows: Windows) -> dict[str, Array]:
        """Each deliberate difference, with a mask of the outputs that it concerns. These get no
        gradient; all other outputs, and all of gx, must still agree."""
        return {}

    def deliberate_case(self, case: Case) -> str | None:
        """The deliberate difference, if any, that concerns acceptance, the shape or every value."""
        return None
