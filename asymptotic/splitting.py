"""Making a plan from the inputs that people have."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.core.typed import Percent
from asymptotic.core.types import Interval, Progress, silent
from asymptotic.traffic.rule.experiment import TENTHS, Experiment, as_effects, checked_range
from asymptotic.traffic.rule.plan import Plan
from asymptotic.traffic.solve.planning import best_plan


def split(
    periods: int,
    size: int | Sequence[int] | None = None,
    *,
    p: float | None = None,
    sd: float | None = None,
    effect: Interval | None = None,
    lift: Interval | None = None,
    delay: int = 0,
    shares: Sequence[float] | None = None,
    baseline: float | None = None,
    baseline_trials: int | None = None,
    lower_is_better: bool = False,
    mean: float | None = None,
    worthwhile: float = 0.0,
    total: int | None = None,
    past: ArrayLike = (),
    progress: Progress = silent,
) -> Plan:
    """The plan with the least worst-case loss for `periods` periods of `size` trials each.

    A list of sizes repeats, as for a week. The outcome is a rate near `p`, or any metric with the
    standard deviation `sd`. New minus old lies in the range `effect`, or `lift` times p. A period's
    outcomes are complete `delay` periods after it ends. `shares` lists the shares of traffic that
    the new option may get, by default the tenths.

    The options are compared only within a period, unless `baseline` declares the old one's mean.
    If that was estimated from `baseline_trials` trials, the guarantee includes its error.
    """
    experiment = Experiment(
        periods=periods,
        size=tuple(checks.several("size", size)),
        effect=_effect(effect, lift, p, sd, baseline if mean is None else mean),
        p=p,
        sd=sd,
        delay=delay,
        shares=TENTHS if shares is None else tuple(checks.several("shares", shares)),
        baseline=baseline,
        baseline_trials=baseline_trials,
        lower_is_better=lower_is_better,
        relative=lift is not None,
        mean=mean,
        past=tuple(map(tuple, checks.array("past", past).reshape(-1, 4))),
    )
    if isinstance(worthwhile, Percent) and lift is not None:
        worthwhile = float(f"{worthwhile * experiment.level:.12g}")
    gain = as_effects(experiment, "worthwhile", worthwhile).item()
    experiment = replace(experiment, worthwhile=gain)
    return best_plan(experiment, progress)


def _effect(
    effect: Interval | None,
    lift: Interval | None,
    p: float | None,
    sd: float | None,
    baseline: float | None,
) -> Interval:
    if effect is not None and lift is None:
        return effect
    if lift is None or effect is not None:
        raise InputError("give the plausible range of the effect as one of `effect` and `lift`")
    if p is None and baseline is None and sd is not None:
        raise InputError("with `sd`, `lift` needs the old option's `mean`; or else give `effect`")
    low, high = checked_range("lift", lift)
    if p is not None:
        level = checks.probability("p", p)
    else:
        level = 1.0 if baseline is None else abs(checks.number("baseline", baseline))
    return low * level, high * level
