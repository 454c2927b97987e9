"""Each compiled scheme against a plain one, its order, and what must hold for every prior."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.stats import norm

from asymptotic.core.priors import Normal, Prior
from asymptotic.limit import steady
from asymptotic.limit.drifting import any_prior as drifting
from asymptotic.limit.drifting import two_gaps
from asymptotic.limit.known import any_prior as known
from asymptotic.limit.numerics import costs, grid
from asymptotic.limit.numerics.costs import NEW, OLD

SCALES = grid.Scales.for_gaps_up_to(4)
EVEN = costs.two_points(0.5, 3.15, 3.15)
SOLVERS = {
    "known": lambda prior: known.bayes_risk(prior, SCALES, 4096),
    "steady": lambda prior: steady.bayes_risk(prior, 0, SCALES, 256),
    "drifting": lambda prior: drifting.bayes_risk(prior, SCALES, 256),
}


def random_prior(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.uniform(0.5, 5, 2 + seed % 5)
    gaps[::2] *= -1
    return Prior(gaps[:, None], rng.dirichlet(np.full(len(gaps), 4)))


def expected(risk, variance, xi, trend=0.0):
    h = xi[1] - xi[0]
    below, above = np.roll(risk, 1), np.roll(risk, -1)
    moves = (below - 2 * risk + above) / h**2 + (2 * trend - xi) * (above - below) / (2 * h)
    return risk + variance / 2 * moves


def plain_steady(prior, history, steps, mix, gap=0.0, discounted=False):
    """The risk, the regret at `gap`, and the most that one switch a row would lose at a node."""
    lattice = steady.Lattice.of(history, SCALES, steps, discounted)
    t1, t2, _, offset, xi, levels, *_ = lattice

    def weight(start, end):
        return np.exp(-start) - np.exp(-end) if discounted else end - start

    table, most_lost = lattice.costs(prior), 0
    loss = np.array([[max(-gap, 0)], [max(gap, 0)]])
    values = np.zeros((steps + 1, steps + 1, 2, len(xi)))
    u = t2 + history
    information = np.outer(t1, u) / np.maximum(t1[:, None] + u, 1e-300)
    for i, j in np.argwhere(t1[:, None] + t2 < t1[-1])[::-1]:
        remaining, now = weight(t1[i] + t2[j], t1[-1]), information[i, j]
        level = np.searchsorted(levels, now, "right") - 1
        low, here, high = levels[level] + offset, now + offset, levels[level + 1] + offset
        along = (here - low) / (here + low) / ((high - low) / (high + low))
        cost = (1 - along) * table[:, level] + along * table[:, level + 1]
        options, variances = [], []
        for option, later in ((NEW, (i + 1, j)), (OLD, (i, j + 1))):
            dt = min(weight(t1[i] + t2[j], t1[later[0]] + t2[later[1]]), remaining)
            clock = information[later] + offset
            variances.append((information[later] - now) / clock)
            risk = expected(values[later][0], variances[-1], xi) + dt * cost[option]
            regret = expected(values[later][1], variances[-1], xi, gap * clock**0.5)
            options.append(np.array([risk, regret + dt * loss[option]]))
        new, old = options
        excess = new[0] - old[0]
        share = (excess <= 0).astype(float)
        switches = 1 + np.flatnonzero(np.diff(share[1:-1]))
        if len(switches) > 1:
            most_lost = max(most_lost, np.abs(excess[switches[0] + 1 : switches[-1] + 1]).max())
        edges = np.where(share[[1, -2]] == 1, NEW, OLD)
        if mix:
            balance = 4 * variances[0] * variances[1] / max(sum(variances) ** 2, 1e-300)
            for k in switches:
                place = excess[k] / (excess[k] - excess[k + 1])
                share[k : k + 2] = balance * (1 - place) ** 2 / 2, 1 - balance * place**2 / 2
        values[i, j] = share * new + (1 - share) * old
        for k, option in zip((0, -1), edges, strict=True):
            values[i, j, :, k] = remaining * table[option, level, k], remaining * loss[option, 0]
    return *values[0, 0, :, len(xi) // 2], most_lost


@pytest.mark.parametrize(
    ("seed", "history", "gap"), [(3, 0.2, -2), pytest.param(4, 5, 1, marks=pytest.mark.slow)]
)
def test_steady_risk_and_regret_against_plain_ones(seed, history, gap):
    prior = random_prior(seed)
    risk, regret, _ = plain_steady(prior, history, 128, mix=True, gap=gap)
    for threads in (1, 2):
        assert steady.bayes_risk(prior, history, SCALES, 128, threads) == approx(risk, abs=1e-11)
    assert steady.Rule(prior, history, SCALES, 128).regret(gap) == approx(regret, abs=1e-10)


@pytest.mark.parametrize(("seed", "history"), [(1, 0), (2, 0.5), (9, 30)])
def test_the_plain_minimum_has_one_switch_and_mixing_adds_little(seed, history):
    prior = random_prior(seed)
    risk, _, most_lost = plain_steady(prior, history, 64, mix=False)
    assert most_lost <= (0 if history else 1e-4)  # an average step costs 1e-2
    assert 0 <= steady.bayes_risk(prior, history, SCALES, 64) - risk < 3e-3


@pytest.mark.slow
def test_the_discounted_lattice_against_a_plain_one():
    prior = costs.two_points(0.45, 2.5, 3.2)
    risk, regret, _ = plain_steady(prior, 0, 128, mix=True, gap=-1, discounted=True)
    assert steady.bayes_risk(prior, 0, SCALES, 128, discounted=True) == approx(risk, abs=1e-8)
    assert steady.Rule(prior, 0, SCALES, 128, True).regret(-1) == approx(regret, abs=1e-8)
    assert plain_steady(prior, 0, 64, mix=False, discounted=True)[2] <= 1e-4


@pytest.mark.parametrize("lam", [1e-9, 1 - 1e-9])
def test_a_steady_switch_may_lie_beyond_the_grid(lam):
    risk = steady.bayes_risk(costs.two_points(lam, 1, 1), 1, SCALES, 128)
    assert risk == approx(1e-9, rel=1e-2)


@pytest.mark.parametrize("prior", [random_prior(3), Normal(-1, 2)])
def test_known_against_a_plain_one(prior):
    steps, offset = 256, SCALES.offset
    xi, times = grid.nodes(SCALES, 1, steps), grid.graded(1, offset, steps)
    table, risk = grid.cost_table(prior, times[::8], xi, offset), np.zeros(len(xi))
    for i in reversed(range(steps)):
        dt, along = times[i + 1] - times[i], i % 8 / 8
        cost = (1 - along) * table[:, i // 8] + along * table[:, i // 8 + 1]
        go_on = dt * cost[NEW] + expected(risk, dt / (times[i + 1] + offset), xi)
        risk = np.minimum(go_on, (1 - times[i]) * cost[OLD])
        risk[[0, -1]] = (1 - times[i]) * cost.min(axis=0)[[0, -1]]
    assert known.bayes_risk(prior, SCALES, steps) == approx(risk[len(xi) // 2], abs=1e-13)


def test_the_drifting_node_solves_its_equation():
    s = np.linspace(0, 1, 20_001)

    def residual(v, later, informed, new, old, pace):
        return later + (s * (1 - s) * pace * (informed - v) + s * new + (1 - s) * old).min() - v

    for node in np.random.default_rng(0).uniform(0, [2, 1, 0.5, 0.5, 20], (40, 5)):
        assert drifting._best(*node) == approx(brentq(residual, -1, 4, tuple(node)), abs=1e-7)


def plain_best(later, informed, new, old, pace):
    """Iterate on the share: the best one for a value, and then the value of keeping to it."""
    value = later + np.minimum(new, old)
    for _ in range(12):
        s = np.clip(0.5 + (old - new) / np.maximum(2 * pace * (value - informed), 1e-100), 0, 1)
        rate = s * (1 - s) * pace
        value = (later + rate * informed + s * new + (1 - s) * old) / (1 + rate)
    return value


@pytest.mark.slow
def test_drifting_against_a_plain_one():
    prior, steps, offset = random_prior(2), 128, SCALES.offset
    xi, levels = grid.nodes(SCALES, 1 / 4, steps), grid.graded(1 / 4, offset, steps)
    table, times = grid.cost_table(prior, levels, xi, offset), 4 * levels
    risk = np.zeros((steps + 1, len(xi)))
    for i in reversed(range(steps)):
        dt = times[i + 1] - times[i]
        risk[-1] = (1 - times[i]) * table[:, -1].min(axis=0)
        for j in reversed(range(steps)):
            gain = levels[j + 1] - levels[j]
            informed = expected(risk[j + 1], gain / (levels[j + 1] + offset), xi)
            risk[j] = plain_best(risk[j], informed, *(dt * table[:, j]), dt / gain)
            risk[j, [0, -1]] = (1 - times[i]) * table[:, j, [0, -1]].min(axis=0)
    assert drifting.bayes_risk(prior, SCALES, steps) == approx(risk[0, len(xi) // 2], abs=1e-12)


def test_the_drifting_rule_and_its_regret_against_plain_ones():
    gap, true_gap, nodes, h = 3.5, 2.0, 20, 0.2
    y, sigma = h * np.arange(-nodes, nodes + 1), 2 * gap
    steps = int(np.ceil(sigma**2 / (two_gaps._STEP * h**2)))
    w, wrong = np.zeros((2, len(y)))
    for _ in range(steps):
        p = (np.roll(w, 1) - 2 * np.cosh(h / 2) * w + np.roll(w, -1)) / (2 * h**2)
        s = np.clip(0.5 - np.sinh(y / 2) / np.minimum(p, -1e-30), 0, 1)
        s[[0, -1]] = 0, 1
        w = w + sigma**2 / steps * (s * (1 - s) * p + s * np.exp(-y / 2) + (1 - s) * np.exp(y / 2))
        below, above = np.roll(wrong, 1), np.roll(wrong, -1)
        moves = ((below - 2 * wrong + above) / h + true_gap / sigma * (above - below)) / (2 * h)
        wrong = wrong + sigma**2 / steps * (s * (1 - s) * moves + 1 - s)
    assert two_gaps.shares_by_time(gap, nodes, np.zeros(1))[0] == approx(s[nodes:], abs=1e-10)
    regret = two_gaps.regrets(gap, np.array([true_gap]), nodes)
    assert regret == approx([true_gap * wrong[nodes] / sigma**2], abs=1e-10)


@pytest.mark.parametrize(
    ("solve", "sizes", "order"),
    [
        (lambda n: known.bayes_risk(Normal(0, 3), SCALES, n), (1024, 4096, 16384), 1),
        (lambda n: steady.bayes_risk(EVEN, 0, SCALES, n), (256, 512, 1024), 1),
        (lambda n: drifting.bayes_risk(Normal(-2, 3), SCALES, n), (128, 256, 512), 1),
        (lambda n: two_gaps.least_favourable(n)[0], (50, 100, 200), 2),
    ],
    ids=["known", "steady", "drifting", "drifting rule"],
)
def test_orders(solve, sizes, order):
    first, second = np.diff([solve(size) for size in sizes])
    assert np.log(first / second) / np.log(sizes[1] / sizes[0]) == approx(order, abs=0.1)
    assert abs(second) < 1e-3


@pytest.mark.parametrize("seed", range(5))
def test_knowing_less_costs_more(seed):
    risks = [solve(random_prior(seed)) for solve in SOLVERS.values()]
    assert risks == sorted(risks)


@pytest.mark.parametrize("baseline", SOLVERS)
def test_the_risk_is_concave_in_the_weights(baseline):
    points, solve = random_prior(2).points, SOLVERS[baseline]
    for one, other in np.random.default_rng(0).dirichlet(np.ones(4), (3, 2)):
        ends = solve(Prior(points, one)) + solve(Prior(points, other))
        assert solve(Prior(points, (one + other) / 2)) >= ends / 2


@pytest.mark.parametrize(("baseline", "tolerance"), [("steady", 1e-5), ("drifting", 1e-12)])
def test_the_options_can_be_swapped(baseline, tolerance):
    prior, solve = random_prior(3), SOLVERS[baseline]
    assert solve(Prior(-prior.points, prior.weights)) == approx(solve(prior), abs=tolerance)


@pytest.mark.parametrize("history", [0, 0.5])
def test_the_weighted_regret_is_the_risk(history):
    prior = random_prior(1)
    differences = []
    for steps in (128, 512):
        rule = steady.Rule(prior, history, SCALES, steps)
        regret = prior.weights @ [rule.regret(gap) for gap in prior.rates]
        differences.append(abs(regret - steady.bayes_risk(prior, history, SCALES, steps)))
    assert differences[1] < min(differences[0] / 2, 2e-3)


@pytest.mark.parametrize(
    ("mean", "sd", "information", "z"), [(0, 1, 0, 0), (-2, 3, 0.3, 1), (1, 0.5, 1, -3)]
)
def test_normal_costs_against_quadrature(mean, sd, information, z):
    def cost(d):
        return abs(d) * np.exp(d * z - d * d * information / 2) * norm.pdf(d, mean, sd)

    found = costs.costs(Normal(mean, sd), information, np.array([z]))[:, 0]
    assert found == approx([quad(cost, -40, 0)[0], quad(cost, 0, 40)[0]], rel=1e-8)
