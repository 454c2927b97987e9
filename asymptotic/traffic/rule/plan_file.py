"""Plans as JSON. docs/reference/saved-files.md describes the format."""

import json
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from typing import Any

from asymptotic.core import checks
from asymptotic.io import kinds
from asymptotic.io.envelope import Format, read_bytes
from asymptotic.io.output import PathLike
from asymptotic.traffic.rule.experiment import Experiment
from asymptotic.traffic.rule.many_plan import METHOD as MANY_METHOD
from asymptotic.traffic.rule.many_plan import ManyPlan
from asymptotic.traffic.rule.plan import METHOD, AnyPlan, Plan
from asymptotic.traffic.rule.table import Bands, Schedule, ShareTable

_FIGURES = ("guarantee", "lower", "worst_effect")
_CHECKED = ("experiment", *_FIGURES, "step", "handicap", "table")
_CHECKED_FOR_MANY = ("experiment", *ManyPlan._FOUND, "schedule")


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    """Other programs that copy JSON write 1.0 as 1 and −0.0 as 0, so those count as the same."""

    def number(text: str) -> float:
        return float(text) + 0.0

    keys = (*_CHECKED, "spread") if "spread" in record else _CHECKED  # format 1 has none
    keys = _CHECKED_FOR_MANY if "schedule" in record else keys
    text = json.dumps({key: record[key] for key in keys if key != "guarantee" or key in record})
    return json.loads(text, parse_int=number, parse_float=number)


FORMAT = Format("plan", 2, kinds.PLAN, _checked)


def to_record(plan: AnyPlan) -> dict[str, Any]:
    if isinstance(plan, ManyPlan):
        found = {key: getattr(plan, key) for key in plan._FOUND if getattr(plan, key) is not None}
        inputs, schedule = asdict(plan.experiment), asdict(plan.table)
        method = MANY_METHOD + ("" if plan.guarantee is None else " and a computed bound")
        return FORMAT.record(method, {"experiment": inputs, **found, "schedule": schedule})
    assert isinstance(plan, Plan)
    content = {
        "experiment": asdict(plan.experiment),
        "guarantee": plan.guarantee,
        "lower": plan.lower,
        "worst_effect": plan.worst_effect,
        "step": plan.table.step,
        "handicap": plan.table.handicap,
        "spread": plan.table.spread,
        "table": plan.table.tolist(),
    }
    return FORMAT.record(METHOD, content)


def save_plan(plan: AnyPlan, path: PathLike) -> None:
    FORMAT.write(path, to_record(plan))


def load_plan(path: PathLike) -> Plan | ManyPlan:
    """Read a plan that `save_plan`, `split --out` or `split --json` wrote."""
    return parse_plan(read_bytes(path), str(path))


def parse_plan(data: bytes, name: str) -> Plan | ManyPlan:
    with FORMAT.opened(data, name) as record:
        if "schedule" in record:
            return _many_plan(record)
        periods = []
        for _, rows in groupby(record["table"], itemgetter(0)):
            _, least_leads, shares = zip(*rows, strict=True)
            periods.append(Bands(tuple(map(float, shares)), tuple(map(float, least_leads[1:]))))
        step, handicap = float(record["step"]), float(record["handicap"])
        spread = None if record["format_version"] == 1 else record["spread"]
        table = ShareTable(tuple(periods), step, handicap, int(record["table"][0][0]), spread)
        guarantee, lower, worst_effect = (checks.number(key, record[key]) for key in _FIGURES)
        if record["format_version"] == 1 and lower > guarantee:
            lower = 0.0  # the release that wrote it had a false bound for uneven periods
        return Plan(Experiment(**record["experiment"]), table, guarantee, lower, worst_effect)


def _many_plan(record: dict[str, Any]) -> ManyPlan:
    listed = record["schedule"]
    tuples: dict[str, Any] = {key: tuple(listed[key]) for key in ("widths", "head_starts")}
    tuples["opening"] = tuple(map(tuple, listed["opening"]))
    found = {key: record[key] for key in ManyPlan._FOUND if key in record}
    found["worst_effects"] = tuple(found["worst_effects"])
    return ManyPlan(Experiment(**record["experiment"]), Schedule(**listed | tuples), **found)
