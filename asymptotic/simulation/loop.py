"""The one loop that plays policies, on many runs at once and with the same luck for each policy."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from asymptotic.core.compiled import borrowing_kernel
from asymptotic.core.machine import usable_cores
from asymptotic.core.types import Floats, Ints, Progress, silent
from asymptotic.simulation.outcomes import NORMAL, Outcomes, binomial, total
from asymptotic.simulation.policy import Policy, Seen, as_shares

_BATCH_RUNS, _BATCH_CELLS = 8192, 2**20  # at most; the cells are of outcomes not yet complete
_SIDE_BY_SIDE = 12  # games that take their luck from one draw

Watch = Callable[[Floats, Floats], np.ndarray]
"""Given a period's trials and totals, it says in which runs an interval has left out 0 so far."""


@dataclass(frozen=True, eq=False)
class World:
    """All that a test is, apart from the options' true means and the rule."""

    sizes: Floats  # the trials in each period
    complete: Ints  # how many periods' outcomes are known as each period begins
    outcomes: Outcomes = field(default_factory=Outcomes)
    own_totals: Callable[[Floats, Floats], Floats] | None = None  # from the trials and means
    levels: Floats | None = None  # the old option's mean in each period, as a multiple of its own
    sign: int = 1  # −1 if lower is better
    worthwhile: float = 0.0  # a gain over the old option counts only beyond this
    baseline_trials: int | None = None  # from which the old option's mean is estimated
    past: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # shares, which cost nothing
    settled_share: float = 0.95  # a period in which no option gets so much is one of testing
    watch: Callable[[Seen], Watch] | None = None  # makes one for a batch of runs


class Runs(NamedTuple):
    """How each run went for one policy."""

    loss: Floats
    ends_on_best: Floats  # whether the last period's largest share is on a best option
    periods_testing: Floats
    trials_on_new: Floats
    detected: Floats


def play(
    world: World,
    truths: Sequence[Floats],
    policies: Sequence[Policy],
    runs: int,
    seed: int,
    progress: Progress = silent,
    threads: bool = True,
) -> list[list[Runs]]:
    """The runs by truth and policy. A truth holds the options' true means, as one row or as several
    that the runs take in turn. Results do not depend on what else is played, or on the cores."""
    options, periods = truths[0].shape[-1], len(world.sizes)
    longest_wait = int((np.arange(periods) + 1 - world.complete).max())
    batch = int(np.clip(_BATCH_CELLS // (longest_wait * options), 64, _BATCH_RUNS))
    games = [(np.atleast_2d(truth), policy) for truth in truths for policy in policies]
    results = np.zeros((len(games), len(Runs._fields), runs))
    jobs = [(x, y) for x in range(0, runs, batch) for y in range(0, len(games), _SIDE_BY_SIDE)]

    def work(job: tuple[int, int]) -> None:
        first, some = job[0], slice(job[1], job[1] + _SIDE_BY_SIDE)
        numbers = np.arange(first, min(first + batch, runs))
        rng = np.random.default_rng([seed, first])
        results[some, :, first : first + batch] = _play_batch(world, games[some], numbers, rng)

    with ThreadPoolExecutor(usable_cores() if threads else 1) as pool:
        try:
            for done, _ in enumerate(pool.map(work, jobs), 1):
                progress(done / len(jobs), "simulating")
        finally:
            pool.shutdown(cancel_futures=True)
    by_truth = results.reshape(len(truths), len(policies), *results.shape[1:])
    return [[Runs(*figures) for figures in by_policy] for by_policy in by_truth]


def _play_batch(
    world: World, games: list[tuple[Floats, Policy]], numbers: Ints, rng: np.random.Generator
) -> list[Floats]:
    runs, options = len(numbers), games[0][0].shape[1]
    lot, history_luck = rng.random(runs), rng.standard_normal(runs)
    playing = [_Game(world, x[numbers % len(x)], policy, lot, history_luck) for x, policy in games]
    # Normal outcomes belong to a model in which the shares are exact. Others need luck to assign.
    draws = options if world.outcomes.kind == NORMAL else 2 * options - 1
    for period in range(len(world.sizes)):
        luck = rng.standard_normal((runs, draws))
        for game in playing:
            game.play(period, luck)
    return [game.finish() for game in playing]


class _Game:
    """One policy against one truth, in a batch of runs."""

    def __init__(
        self, world: World, means: Floats, policy: Policy, lot: Floats, history_luck: Floats
    ) -> None:
        self._world, self._means, self._policy = world, means, policy
        gains = world.sign * means - world.worthwhile * (np.arange(means.shape[1]) > 0)
        self._shortfalls = gains.max(axis=1, keepdims=True) - gains
        self._counts = np.zeros((6, *means.shape))  # those of `Seen`, in its order
        self._tally = np.zeros((3, len(means)))  # the loss, periods of testing and trials on new
        self._pending: deque[Floats] = deque()
        self._arrived, self._detected = 0, np.zeros(len(means), bool)
        baseline = means[:, 0].copy()
        if world.baseline_trials:
            deviation = world.outcomes.deviation or np.sqrt(baseline * (1 - baseline))
            baseline += history_luck * deviation / world.baseline_trials**0.5
        trials, totals, leads, weights, levels, overlaps = self._counts
        even = np.full(means.shape, 1 / means.shape[1])
        self._seen = Seen(0, trials, totals, leads, weights, levels, overlaps, even, lot, baseline)
        self._watch = world.watch(self._seen) if world.watch else None

    def play(self, period: int, luck: Floats) -> None:
        world, seen = self._world, self._seen._replace(period=period + 1)
        self._learn(world.complete[period])
        is_past = period < len(world.past)
        shares = as_shares(world.past[period] if is_past else self._policy(seen), seen)
        self._seen, drawn = seen._replace(shares=shares), np.empty((2, *shares.shape))
        level = 1.0 if world.levels is None else world.levels[period]
        _draw(world.outcomes, world.sizes[period], shares, self._means, level, luck, drawn)
        if world.own_totals:
            drawn[1] = world.own_totals(drawn[0], self._means + (level - 1) * self._means[:, :1])
        self._pending.append(drawn)
        if not is_past:
            _tally(drawn[0], shares, self._shortfalls, world.settled_share, self._tally)

    def _learn(self, complete: int) -> None:
        for _ in range(self._arrived, complete):
            trials, totals = self._pending.popleft()
            _add(trials, totals, self._counts)
            if self._watch:
                self._detected = self._watch(trials, totals)
        self._arrived = complete

    def finish(self) -> Floats:
        self._learn(len(self._world.sizes))
        shares = self._seen.shares
        favoured = shares >= shares.max(axis=1, keepdims=True) - 1e-12
        ends_on_best = (favoured & (self._shortfalls == 0)).sum(axis=1) / favoured.sum(axis=1)
        loss, testing, on_new = self._tally
        return np.array([loss, ends_on_best, testing, on_new, self._detected])


@borrowing_kernel
def _draw(
    outcomes: Outcomes,
    size: float,
    shares: Floats,
    means: Floats,
    level: float,
    luck: Floats,
    drawn: Floats,
) -> None:
    """drawn[0] and drawn[1]: the trials that each option gets at random, and their total."""
    runs, options = shares.shape
    for run in range(runs):
        left, share_left, swing = size, 1.0, means[run, 0] * (level - 1)
        for k in range(options):
            share = shares[run, k]
            if outcomes.kind == NORMAL:
                trials = size * share
            elif k == options - 1 or share >= share_left:
                trials = left
            else:
                trials = binomial(left, share / share_left, luck[run, options + k])
            left, share_left = left - trials, share_left - share
            drawn[0, run, k], drawn[1, run, k] = trials, 0.0
            if trials > 0:
                mean = means[run, k] + swing
                drawn[1, run, k] = total(outcomes, trials, mean, level, luck[run, k])


@borrowing_kernel
def _tally(trials: Floats, shares: Floats, shortfalls: Floats, settled: float, out: Floats) -> None:
    for run in range(len(shares)):
        largest = 0.0
        for k in range(shares.shape[1]):
            out[0, run] += trials[run, k] * shortfalls[run, k]
            out[2, run] += trials[run, k] * (k > 0)
            largest = max(largest, shares[run, k])
        out[1, run] += largest < settled - 1e-9


@borrowing_kernel
def _add(trials: Floats, totals: Floats, counts: Floats) -> None:
    for run in range(len(trials)):
        all_trials = all_totals = 0.0
        for k in range(trials.shape[1]):
            all_trials, all_totals = all_trials + trials[run, k], all_totals + totals[run, k]
        each = 1 / max(all_trials, 1e-300)
        for k in range(trials.shape[1]):
            share = trials[run, k] * each
            counts[0, run, k] += trials[run, k]
            counts[1, run, k] += totals[run, k]
            if trials[run, k] < all_trials:
                counts[2, run, k] += totals[run, k] - share * all_totals
                counts[3, run, k] += trials[run, k] * (1 - share)
                counts[4, run, k] += trials[run, k] * (1 - share) * all_totals * each
                counts[5, run, k] += share * trials[run, 0]
