"""Jumps from look to look against single steps, and both against the plain recursions."""

import numpy as np
import plain
import pytest
from pytest import approx

from asymptotic import StoppingTable
from asymptotic.one_armed.recursions import at_looks, bridge, jumps, sampled_sums
from asymptotic.one_armed.recursions.stops import Limits, Rewards


def random_case(seed, horizon):
    """A rate that is often extreme, its standard error, and looks that may crowd together."""
    rng = np.random.default_rng(seed)
    p, count = [rng.uniform(0.1, 0.9), 0.5, 0.004, 0.996][seed % 4], rng.choice([1, 3, 12])
    even = np.arange(1, count + 1) * (horizon // (count + 1))
    looks = [even, rng.integers(1, horizon, count), np.r_[3, even, even[0] + 1]][seed % 3]
    return rng, p, np.sqrt(p * (1 - p) / horizon), np.unique(looks)


def random_rule(seed, horizon):
    rng, p, error, looks = random_case(seed, horizon)
    lead = np.sqrt(looks * p * (1 - p)) * rng.normal(-1, rng.choice([0.3, 8]), len(looks))
    needed = np.clip(np.rint(p * looks + lead), 1, looks + 1).astype(np.int64)
    needed[-1] = looks[-1] + 1 if seed % 7 == 0 else needed[-1]
    rises = np.diff(np.maximum.accumulate(needed), prepend=0) > 0
    rates = np.clip(np.r_[0, 1, rng.random(3), p + error * rng.normal(0, 6, 8)], 0, 1)
    return looks[rises], needed[rises], rates


def random_game(seed, horizon):
    """Rewards that may include a price, and limits that may force a cell near the threshold."""
    rng, p, error, looks = random_case(seed, horizon)
    rates = np.clip([0, p - 3 * error, p + 2 * error, 1, p], 0, 1)
    losses = np.r_[rng.dirichlet([0.1, 3, 3, 0.1]), 0] * (p - rates)
    rewards = Rewards(rates, losses, np.r_[0, 0, 0, 0, rng.choice([0, 3]) * horizon * error])
    looks = np.r_[0, looks]
    least, most = Limits.none(looks)
    n = rng.choice(looks[1:])
    k = int(np.clip(n * p + np.sqrt(n * p * (1 - p)) * rng.normal(-0.5, 1), 0, n))
    if seed % 5 in (1, 2):
        most = np.where(looks <= n, np.minimum(most, k), most)
    if seed % 5 in (3, 4):
        least = np.where(looks >= n, k + 1, least)
    if not Limits(least, most).last_is_free(looks):  # only single steps take a price there
        rewards = rewards._replace(prices=0 * rates)
    return rewards, horizon, looks, Limits(least, most)


@pytest.mark.parametrize("way", [bridge, jumps])
@pytest.mark.parametrize("seed", range(12))
def test_stops_against_plain(way, seed):
    horizon = 40 if seed % 5 == 0 else 1500
    looks, needed, rates = random_rule(seed, horizon)
    chance, saved = way.stops(looks, needed).totals(rates, horizon)
    expected, used = plain.follow(StoppingTable(np.c_[looks, needed]), horizon, rates)
    assert chance == approx(expected, abs=bridge.chance_rounding(horizon))
    assert horizon - saved == approx(used, abs=horizon * bridge.chance_rounding(horizon))


@pytest.mark.parametrize("way", [bridge, jumps])
@pytest.mark.parametrize("seed", range(30))
def test_gain_against_plain(way, seed):
    rewards, horizon, looks, limits = game = random_game(seed, 60 if seed % 7 == 0 else 1200)
    gain, needed = way.gain(*game)
    allowed = dict(zip(looks[1:], np.transpose(limits)[1:], strict=True))
    slack = (
        bridge.chance_rounding(horizon) * (horizon * np.abs(rewards.losses) + rewards.prices).sum()
    )
    assert gain == approx(plain.stopping_gain(rewards, horizon, allowed), abs=slack)
    chosen = {n: (k, k) for n, k in zip(looks[1:], needed[1:], strict=True)}
    assert gain == approx(plain.stopping_gain(rewards, horizon, chosen), abs=slack)


@pytest.mark.parametrize("seed", range(12))
def test_sampled_jumps_against_single_steps(seed):
    horizon = 20_000
    looks, needed, rates = random_rule(seed, horizon)
    ours, theirs = (way.stops(looks, needed).totals(rates, horizon)[0] for way in (jumps, bridge))
    assert ours == approx(theirs, abs=bridge.chance_rounding(horizon))
    rewards, *_ = game = random_game(seed, horizon)
    slack = (
        bridge.chance_rounding(horizon) * (horizon * np.abs(rewards.losses) + rewards.prices).sum()
    )
    assert jumps.gain(*game)[0] == approx(bridge.gain(*game)[0], abs=slack)


def test_a_price_that_cannot_wait_for_the_last_look():
    rewards = Rewards(np.array([0.3, 0.6, 0.5]), np.array([0.02, -0.09, 0]), np.array([0, 0, 12.0]))
    looks, most = np.array([0, 10, 20, 30]), np.array([1, 11, 12, 12])
    gain, _ = at_looks.gain(rewards, 60, looks, Limits(0 * looks, most))
    allowed = {10: (0, 11), 20: (0, 12), 30: (0, 12)}
    assert gain == approx(plain.stopping_gain(rewards, 60, allowed), rel=1e-12)


@pytest.mark.parametrize("deadlines", [[6000, 9000, 20_000], [40, 3000, 3300, 15_000, 20_000]])
def test_thinned_cells_for_rare_failures(deadlines):
    """Until the first deadline one failure stops the table, until the second two, and so on."""
    looks, rates = np.arange(1, 20_000), 1 - np.r_[0, np.geomspace(1e-6, 1, 25)]
    allowed = np.searchsorted(deadlines, looks)
    stops = at_looks.stops(looks, looks - allowed)
    assert len(stops.trials) < len(looks) / 2
    alive, used = np.outer(np.arange(len(deadlines)) == 0, rates**0), 1.0
    for most in allowed:
        alive = alive * rates + np.vstack([0 * rates, alive[:-1] * (1 - rates)])
        alive[most + 1 :] = 0
        used = used + alive.sum(axis=0)
    chance, saved = stops.totals(rates, 20_000)
    assert chance == approx(1 - alive.sum(axis=0), abs=bridge.chance_rounding(20_000))
    assert 20_000 - saved == approx(used, rel=bridge.rounding(20_000))


def test_sampled_sums_are_of_ninth_order():
    strides, decay = np.array([50, 64, 80]), 1 / 1000
    errors = [
        sampled_sums.weights(stride, 2000) @ np.exp(-decay * stride * np.arange(2000))
        + 1 / np.expm1(-decay)
        for stride in strides.tolist()
    ]
    assert np.diff(np.log(np.abs(errors))) / np.diff(np.log(strides)) == approx([9, 9], abs=0.5)


@pytest.mark.parametrize("stride", [1, 2, 7, 1000])
def test_sampled_sums_have_positive_weights(stride):
    assert (sampled_sums.weights(stride, 12) > 0).all()
