"""Plans as JSON. docs/ab-tests.md describes the format."""

import hashlib
import json
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from typing import Any

from asymptotic import __version__
from asymptotic.core import checks, file_kinds
from asymptotic.core.errors import InputError
from asymptotic.core.output import PathLike
from asymptotic.core.records import damage_reported, parse_record, read_bytes, write_record
from asymptotic.traffic.experiment import Experiment
from asymptotic.traffic.plan import METHOD, Plan
from asymptotic.traffic.table import Bands, ShareTable

FORMAT, FORMAT_VERSION = "asymptotic-plan", 2
_FIGURES = ("guarantee", "lower", "worst_effect")
_CHECKED = ("experiment", *_FIGURES, "step", "handicap", "table")


def to_record(plan: Plan) -> dict[str, Any]:
    content = {
        "experiment": asdict(plan.experiment),
        "guarantee": plan.guarantee,
        "lower": plan.lower,
        "worst_effect": plan.worst_effect,
        "step": plan.table.step,
        "handicap": plan.table.handicap,
        "table": plan.table.tolist(),
    }
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": __version__}
    return head | {"method": METHOD, "checksum": _checksum(content)} | content


def _checksum(record: dict[str, Any]) -> str:
    """Other programs that copy JSON write 1.0 as 1 and −0.0 as 0, so those count as the same."""

    def number(text: str) -> float:
        return float(text) + 0.0

    text = json.dumps({key: record[key] for key in _CHECKED})
    content = json.loads(text, parse_int=number, parse_float=number)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def save_plan(plan: Plan, path: PathLike) -> None:
    write_record(path, to_record(plan), file_kinds.PLAN)


def load_plan(path: PathLike) -> Plan:
    """Read a plan that `save_plan`, `split --out` or `split --json` wrote."""
    return parse_plan(read_bytes(path), str(path))


def parse_plan(data: bytes, name: str) -> Plan:
    record = parse_record(data, name, "plan", FORMAT_VERSION)
    with damage_reported(name, "plan"):
        if _checksum(record) != record["checksum"]:
            raise InputError("it was changed after it was saved, so its guarantee may not hold")
        periods = []
        for _, rows in groupby(record["table"], itemgetter(0)):
            _, least_leads, shares = zip(*rows, strict=True)
            periods.append(Bands(tuple(map(float, shares)), tuple(map(float, least_leads[1:]))))
        table = ShareTable(tuple(periods), float(record["step"]), float(record["handicap"]))
        figures = {key: checks.number(key, record[key]) for key in _FIGURES}
        if record["format_version"] == 1 and figures["lower"] > figures["guarantee"]:
            figures["lower"] = 0.0  # the release that wrote it had a false bound for uneven periods
        return Plan(Experiment(**record["experiment"]), table, **figures)
