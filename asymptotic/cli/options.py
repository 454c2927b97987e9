"""How values are spelled on the command line. The library checks their ranges."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import click


class Spelling(click.ParamType):
    def __init__(self, name: str, parse: Callable[[str], Any], allowed: str) -> None:
        self.name, self._parse, self._allowed = name, parse, allowed

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except (ValueError, ArithmeticError):
            self.fail(f"{value!r} is not {self._allowed}", param, ctx)


def _probability(text: str) -> float:
    text = text.strip()
    return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)


def _count(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _listed(parse: Callable[[str], Any], separator: str = ",") -> Callable[[str], list[Any]]:
    return lambda text: [parse(item) for item in text.split(separator)]


def _tuple(size: int, separator: str) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        values = tuple(_listed(_probability, separator)(text))
        if len(values) != size:
            raise ValueError(text)
        return values

    return parse


PROBABILITY = Spelling("prob", _probability, "a probability such as 0.005 or 0.5%")
COUNT = Spelling("count", _count, "a count such as 1000000 or 1e6")
PROBABILITIES = Spelling("prob,...", _listed(_probability), "a list such as 0.5,0.3,5%")
COUNTS = Spelling("count,...", _listed(_count), "a list of counts such as 100,1e4")
RATES_AND_WEIGHTS = Spelling(
    "rate:weight,...", _listed(_tuple(2, ":")), "a list such as 0.4:0.6,0.55:0.4"
)
PAIR = Spelling("a,b", _tuple(2, ","), "two numbers such as 0.4,0.7")

known_rate = click.option("--p", type=PROBABILITY, required=True, help="The known option's rate.")
horizon = click.option(
    "--horizon", type=COUNT, required=True, help="N, the number of trials in all."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


within = click.option(
    "--within", type=PAIR, metavar="LO,HI", help="The plausible range of the unknown rate."
)


def target(*suffixes: str) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """A callback that checks output files before the work starts."""

    def check(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
        for path in value if param.multiple else [] if value is None else [value]:
            from asymptotic.files.output import check_target

            check_target(path, suffixes)
        return value

    return check


plot_target = target(".png", ".svg", ".pdf")
plot = click.option(
    "--plot", metavar="FILE", callback=plot_target, help="Draw it, as .png, .svg or .pdf."
)
