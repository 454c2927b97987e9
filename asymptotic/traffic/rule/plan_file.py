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
from asymptotic.traffic.rule.plan import METHOD, Plan
from asymptotic.traffic.rule.table import Bands, ShareTable

_FIGURES = ("guarantee", "lower", "worst_effect")
_CHECKED = ("experiment", *_FIGURES, "step", "handicap", "table")


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    """Other programs that copy JSON write 1.0 as 1 and −0.0 as 0, so those count as the same."""

    def number(text: str) -> float:
        return float(text) + 0.0

    keys = (*_CHECKED, "spread") if "spread" in record else _CHECKED  # format 1 has none
    text = json.dumps({key: record[key] for key in keys})
    return json.loads(text, parse_int=number, parse_float=number)


FORMAT = Format("plan", 2, kinds.PLAN, _checked)


def to_record(plan: Plan) -> dict[str, Any]:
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


def save_plan(plan: Plan, path: PathLike) -> None:
    FORMAT.write(path, to_record(plan))


def load_plan(path: PathLike) -> Plan:
    """Read a plan that `save_plan`, `split --out` or `split --json` wrote."""
    return parse_plan(read_bytes(path), str(path))


def parse_plan(data: bytes, name: str) -> Plan:
    with FORMAT.opened(data, name) as record:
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
