"""Bounds that can be trusted: they do not cross, and they belong to the rule that carries them."""

from dataclasses import InitVar, dataclass, field, fields
from typing import Any, ClassVar

from asymptotic.core.errors import ConvergenceError, InputError

_ROUNDING = 1e-8  # relative; by more than this, two true bounds never cross


def checked_lower(lower: float, upper: float) -> float:
    """The lower bound, less any rounding that takes it above the upper one. Raises if they cross
    by more, since one of them is then false."""
    if not lower <= upper + _ROUNDING * abs(upper):
        raise ConvergenceError(
            f"the lower bound {lower:.9g} lies above the upper bound {upper:.9g}, so neither can "
            "be trusted; please report these inputs as a fault"
        )
    return min(lower, upper)


@dataclass(frozen=True)
class Guaranteed:
    """A rule with bounds on its loss. A copy by `dataclasses.replace` finds its own.

    Whoever calls the constructor vouches for the figures, so opening a saved rule needs no solver.
    """

    _FOUND: ClassVar[tuple[str, ...]]  # the fields that follow from the others
    _BOUNDS: ClassVar[tuple[tuple[str, str], ...]] = ()  # each lower bound, and its upper one
    _original: InitVar[Any] = field(default=None, kw_only=True)

    def __post_init__(self, original: Any) -> None:
        if original is not None:
            vars(self).update(self._found_anew(self._changes_from(original)))
        for lower, upper in self._BOUNDS:
            vars(self)[lower] = checked_lower(getattr(self, lower), getattr(self, upper))

    def _changes_from(self, original: Any) -> set[str]:
        names = (one.name for one in fields(self))
        changed = {name for name in names if getattr(self, name) is not getattr(original, name)}
        for name in changed.intersection(self._FOUND):
            if getattr(self, name) != getattr(original, name):
                raise InputError(
                    f"`{name}` follows from the rule and cannot be replaced; replace the rule "
                    "alone, and it is found anew"
                )
        return changed

    def _found_anew(self, changed: set[str]) -> dict[str, Any]:
        """New values for the fields that depend on those `changed`."""
        raise NotImplementedError


# `replace` fills each argument that it is not given from the attribute of the same name. So this
# hands a copy its original, and leaves nothing to be stored, compared or pickled.
Guaranteed._original = property(lambda self: self)  # type: ignore[attr-defined]
