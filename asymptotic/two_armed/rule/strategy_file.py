"""Two-armed designs as .npz archives. docs/reference/saved-files.md describes the format."""

import json
import zipfile
import zlib

import numpy as np

from asymptotic.core import checks
from asymptotic.core.errors import InputError
from asymptotic.io import kinds
from asymptotic.io.envelope import CHANGED, Format, damage_reported
from asymptotic.io.output import PathLike, replacing, trying_to
from asymptotic.two_armed.recursions.states import States
from asymptotic.two_armed.rule.design import MAX_ROUNDS, METHOD, TwoArmDesign, keeps_its_guarantee
from asymptotic.two_armed.rule.region import Region
from asymptotic.two_armed.rule.regret_surface import Surface
from asymptotic.two_armed.rule.strategy import Strategy

FORMAT = Format("strategy", 1, kinds.STRATEGY)  # it needs no checksum, as its guarantee is checked


def save_strategy(design: TwoArmDesign, path: PathLike) -> None:
    """Write what `two_arm` returned: the strategy, with its inputs, bounds and prior."""
    if not isinstance(design, TwoArmDesign):
        raise InputError(f"save the whole result of two_arm, not a {type(design).__name__}")
    content = {
        "inputs": {
            "horizon": design.horizon,
            "discount": design.discount,
            "boxes": design.region.boxes,
            "payoffs": design.payoffs,
            "tol": design.tol,
        },
        "lower": design.lower,
        "upper": design.upper,
        "prior": design.prior,
        "rounds": design.strategy.rounds,
        "afterwards": design.strategy.afterwards,
        "total": design.regret.total,
        "tail": design.regret.tail,
    }
    policy, second = design.strategy.policy, design.regret.second
    with replacing(path, kinds.STRATEGY) as draft, draft.open("wb") as file:
        # The file format calls the policy "leanings".
        np.savez_compressed(
            file, record=json.dumps(FORMAT.record(METHOD, content)), leanings=policy, second=second
        )


def load_strategy(path: PathLike) -> TwoArmDesign:
    """Read what `save_strategy` or `two-arm --out` wrote, and check its guarantee."""
    with trying_to("read", path), open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as listing:
                checks.fits(str(path), sum(part.file_size for part in listing.infolist()))
            with np.lib.npyio.NpzFile(file) as archive:
                return _design(archive, str(path))
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"{path} is damaged or is not a strategy: {error}") from None


def _design(archive: np.lib.npyio.NpzFile, name: str) -> TwoArmDesign:
    with damage_reported(name, "strategy"):
        text = str(archive["record"])
    with FORMAT.opened(text, name) as record:
        inputs = record["inputs"]
        rounds = checks.count("its rounds", record["rounds"], 1, MAX_ROUNDS)
        policy = archive["leanings"]
        policy = (
            policy
            if policy.dtype == np.float32
            else policy.astype(float, casting="safe", copy=False)
        )
        second = archive["second"]
        if (policy.shape, second.shape) != ((States(rounds).size,), (rounds, rounds)):
            raise ValueError(f"its arrays are not those of {rounds} rounds")
        if not -1 <= policy.min() <= policy.max() <= 1:
            raise ValueError("its chances are not all from 0 to 1")
        lower, upper = (
            checks.number(f"its {end} bound", record[end]) for end in ("lower", "upper")
        )
        if lower > upper:
            raise InputError(CHANGED)
        design = TwoArmDesign(
            horizon=inputs["horizon"],
            discount=inputs["discount"],
            region=Region.of(boxes=inputs["boxes"]),
            payoffs=checks.payoffs(inputs["payoffs"]),
            tol=inputs["tol"],
            lower=lower,
            upper=upper,
            prior=tuple(map(tuple, record["prior"])),
            strategy=Strategy(rounds, policy, record["afterwards"]),
            regret=Surface(second, record["total"], record["tail"]),
        )
        if not keeps_its_guarantee(design):
            raise InputError(CHANGED)
    return design
