"""The finite-memory rules of Schlag (2003) and Robbins, which treat all arms alike."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.finite_memory.rule import MAX_ARMS, MAX_STATES_AN_ARM, OUTCOMES, MemoryRule

NAMES = ("one-round", "action-memory", "two-round")


class Move(NamedTuple):
    """With chance `stay` go to the mood `kept` on the same arm, or else to `taken` on another."""

    stay: float
    kept: str = ""
    taken: str = ""


def symmetric(moods: Mapping[str, tuple[Move, Move]], arms: int = 2) -> MemoryRule:
    """Give each arm the same moods, with their moves after a failure and a success. The rule starts
    in the first mood, and whenever it takes up an arm, all the candidates are equally likely."""
    arms = checks.count("arms", arms, 2, MAX_ARMS)

    def following(arm: int, move: Move) -> dict[str, float]:
        chances = {
            f"{i} {move.taken}": (1 - move.stay) / (arms - 1) for i in range(arms) if i != arm
        }
        return {x: c for x, c in (chances | {f"{arm} {move.kept}": move.stay}).items() if c}

    states = {
        f"{arm} {mood}": {"arm": arm}
        | {outcome: following(arm, move) for outcome, move in zip(OUTCOMES, moves, strict=True)}
        for arm in range(arms)
        for mood, moves in moods.items()
    }
    return MemoryRule({f"{arm} {next(iter(moods))}": 1 / arms for arm in range(arms)}, states, arms)


def robbins(memory: int, arms: int = 2) -> MemoryRule:
    """Leave a new arm at once if it fails, and otherwise only after `memory` failures in a row."""
    spare = [f"spare {i}" for i in range(checks.count("memory", memory, 1, MAX_STATES_AN_ARM))]
    failures = [Move(0, taken=spare[0]), *(Move(1, mood) for mood in spare[:-1])]
    return symmetric(
        {x: (f, Move(1, spare[-1])) for x, f in zip(spare, failures, strict=True)}, arms
    )


def named_rule(name: str, arms: int = 2) -> MemoryRule:
    """One of one-round, action-memory, two-round, and robbins:R for Robbins's with memory R."""
    kind, _, memory = str(name).lower().partition(":")
    if kind == "robbins" and memory.isdecimal():
        return robbins(int(memory[:20]), arms)
    if kind not in NAMES or memory:
        raise InputError(f"a rule's name is {', '.join(NAMES)} or robbins:R, not {name!r}")
    if kind != "action-memory":
        return robbins(1 if kind == "one-round" else 2, arms)
    # Proposition 10 forgives a failure with chance (1 − δ₀)/δ₀, where δ₀³ + δ₀² + δ₀ = 1.
    stay = 1 / np.roots([1, 1, 1, -1]).real.max() - 1
    won = Move(1, "again")
    moods = {"new": (Move(0, taken="new"), won), "again": (Move(stay, "again", "new"), won)}
    return symmetric(moods, arms)
