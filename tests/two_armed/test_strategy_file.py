import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import asymptotic


@pytest.mark.parametrize(
    "problem",
    [
        {"horizon": 1},
        {"horizon": 25},
        {"horizon": 6, "points": [(0.2, 0.7), (0.6, 0.5)]},
        {"horizon": 6, "boxes": [((0, 1), 0.6)]},
        {"horizon": 6, "within": (0.4, 0.4)},
        {"discount": 0},
        {"discount": 0.6, "within": (0.2, 0.9)},
        {"discount": 0.5, "boxes": [((0, 0.3), (0.5, 1))]},
    ],
    ids=str,
)
def test_an_untouched_strategy_opens(problem, tmp_path):
    design = asymptotic.two_arm(**problem)
    asymptotic.save_strategy(design, tmp_path / "s.npz")
    assert asymptotic.load_strategy(tmp_path / "s.npz").guarantee == design.guarantee


CHANGES = {
    "always the first arm": lambda record, leanings: leanings.fill(1),
    "the first choice, slightly": lambda record, leanings: leanings.put(0, 1e-6),
    "upper": lambda record, leanings: record.update(upper=0.9999 * record["upper"]),
    "total": lambda record, leanings: record.update(total=5),
    "horizon": lambda record, leanings: record["inputs"].update(horizon=60),
    "rates": lambda record, leanings: record["inputs"].update(boxes=[[[0, 1], [0, 1]]]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_edited_strategy_is_refused(change, ask, refused):
    ask("two-arm --horizon 6 --within 0.4,0.6 --out s.npz")
    with np.load("s.npz") as archive:
        record, leanings = json.loads(str(archive["record"])), archive["leanings"]
        second = archive["second"]
    CHANGES[change](record, leanings)
    np.savez("s.npz", record=json.dumps(record), leanings=leanings, second=second)
    assert "changed after it was saved" in refused("choose s.npz --counts 0,0,0,0")


def test_saving_and_loading(tmp_path):
    design = asymptotic.two_arm(9, payoffs=(-2, 6))
    asymptotic.save_strategy(design, tmp_path / "s.npz")
    loaded = asymptotic.load_strategy(tmp_path / "s.npz")
    assert repr(loaded) == repr(design)
    assert np.array_equal(loaded.strategy.policy, design.strategy.policy)
    assert loaded.regret(0.2, 0.6) == design.regret(0.2, 0.6)


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f4"])
def test_a_strategy_that_always_draws_opens_in_any_precision(dtype, tmp_path):
    design, path = asymptotic.two_arm(9), tmp_path / "s.npz"
    policy = np.random.default_rng(0).uniform(-1, 1, 495).astype(dtype)
    asymptotic.save_strategy(replace(design, strategy=asymptotic.Strategy(9, policy)), path)
    arrays = dict(np.load(path))
    assert np.array_equal(arrays["leanings"], policy)
    np.savez(path, **arrays | {"leanings": policy})
    assert np.array_equal(asymptotic.load_strategy(path).strategy.policy, policy)


@pytest.mark.parametrize("kept", [None, 0, 20, -8])
def test_a_missing_or_short_policy_is_refused(kept, tmp_path):
    asymptotic.save_strategy(asymptotic.two_arm(6), tmp_path / "s.npz")
    with (
        zipfile.ZipFile(tmp_path / "s.npz") as whole,
        zipfile.ZipFile(tmp_path / "bad.npz", "w") as bad,
    ):
        for name in ("record.npy", "second.npy"):
            bad.writestr(name, whole.read(name))
        if kept is not None:
            bad.writestr("leanings.npy", whole.read("leanings.npy")[:kept])
    with pytest.raises(asymptotic.InputError, match="damaged"):
        asymptotic.load_strategy(tmp_path / "bad.npz")


def test_damaged_and_newer_files(run, refused, tmp_path):
    run("two-arm --horizon 6 --out s.npz")
    data = (tmp_path / "s.npz").read_bytes()
    i = data.index(b"leanings.npy") + 100  # within the policy's array
    for damaged in (b"", b"trials\n", data[:-40], data[:i] + b"!?" + data[i + 2 :]):
        (tmp_path / "bad.npz").write_bytes(damaged)
        assert "damaged" in refused("choose bad.npz --counts 0,0,0,0")
    np.savez("new.npz", record=json.dumps({"format": "asymptotic-strategy", "format_version": 2}))
    assert "newer format" in refused("choose new.npz --counts 0,0,0,0")
    assert "none of the horizon's 6" in refused("choose s.npz --counts 3,1,1,1")
