"""The limit for three or more options."""

from itertools import combinations, islice, product

import numpy as np
import pytest

import asymptotic
from asymptotic.limit.drifting import chamber, many_options

# From another scheme, on another lattice and with no symmetry: constant, its tolerance, and gap.
REFERENCE = {3: (1.21338, 5e-5, 4.26), 4: (1.617, 2e-3, 4.82), 5: (1.96, 3e-2, 5.3)}


def constant(options, **given):
    return asymptotic.minimax_constant(baseline="drifting", options=options, **given)


@pytest.mark.parametrize(
    ("options", "tol"),
    [(3, 1e-4), (4, 1e-3), (5, 1e-2), pytest.param(3, 1e-5, marks=pytest.mark.slow)],
)
def test_reference_values(options, tol):
    found, (value, within, gap) = constant(options, tol=tol), REFERENCE[options]
    assert found.error <= tol
    assert found.constant == pytest.approx(value, abs=within + found.error)
    assert found.beta == pytest.approx(gap, abs=0.01 + found.parameter_error)


def test_two_options_give_the_drifting_constant():
    (value, error), (gap, moved) = many_options.largest_risk(2, 1e-6)
    usual = constant(2)
    assert value == pytest.approx(usual.constant, abs=error + usual.error)
    assert gap == pytest.approx(usual.beta, abs=moved + usual.parameter_error)


def test_the_scheme_is_of_second_order():
    sizes = [64, 128, 256, 512, 1024]
    errors = (
        np.array([many_options.least_favourable(2, n)[0] for n in sizes]) - constant(2).constant
    )
    slope = np.polyfit(np.log([many_options.spacing(n) for n in sizes]), np.log(errors), 1)[0]
    assert slope == pytest.approx(2, abs=0.05)


def test_extrapolation_leaves_third_order_for_three_options():
    sizes = [16, 32, 64, 128, 256]
    values = np.array([many_options.least_favourable(3, n)[0] for n in sizes])
    changes = np.diff(2 * values[1:] - values[:-1])
    slope = np.polyfit(np.log([many_options.spacing(n) for n in sizes[2:]]), np.log(changes), 1)[0]
    assert slope == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize(
    ("options", "tight"),
    [
        (3, 1e-4),
        pytest.param(4, 2e-4, marks=pytest.mark.slow),
        pytest.param(5, 2e-3, marks=pytest.mark.slow),
    ],
)
def test_a_loose_answer_is_within_its_error(options, tight):
    loose, close = constant(options, tol=0.1), constant(options, tol=tight)
    assert 0 < abs(loose.constant - close.constant) < loose.error - close.error
    assert abs(loose.beta - close.beta) < loose.parameter_error


@pytest.mark.parametrize("options", [3, 4, 5, pytest.param(6, marks=pytest.mark.slow)])
def test_the_chamber_is_wide_enough(options):
    usual, wider = (
        many_options.least_favourable(options, 8, many_options.WIDTH + x) for x in (0, 2)
    )
    assert abs(usual[0] - wider[0]) < many_options.EDGE_ERROR


def plain_maximum(likelihoods, worth):
    """The best stationary point of all the faces of the simplex."""
    best = likelihoods.max()
    for count in range(2, len(worth) + 1):
        for face in map(list, combinations(range(len(worth)), count)):
            part, ones = worth[np.ix_(face, face)], np.ones((1, count))
            system = np.block([[part, ones.T], [ones, 0]])
            shares = np.linalg.lstsq(system, np.r_[-likelihoods[face], 1], rcond=None)[0][:-1]
            if shares.min() >= 0 and abs(shares.sum() - 1) < 1e-9:
                best = max(best, shares @ likelihoods[face] + shares @ part @ shares / 2)
    return best


def plain_step(gain, point, h, step):
    """With no use of symmetry. `gain` is a function of any point."""
    unit, here = np.eye(len(point), dtype=int), gain(point)
    near = np.array([[gain(point + k - m) for m in unit] for k in unit])
    slopes = (here + (near - near.T).sum(axis=1) / (2 * np.sinh(h))) / len(point)
    worth = ((near + near.T - 2 * here) / (2 * np.cosh(h) - 2) - slopes - slopes[:, None]) / 2
    np.fill_diagonal(worth, 0)
    return here + step * plain_maximum(np.exp(h * point), worth)


@pytest.mark.parametrize("options", [2, 3, 4])
def test_the_kernel_agrees_with_a_plain_step(options):
    h, step, reach = 0.25, 0.125, 12
    lattice = chamber.build(options, h, h * reach)
    before, after = (
        dict(zip(map(tuple, lattice.nodes), gain, strict=True))
        for gain, _ in islice(many_options.march(lattice, step), 60, 62)
    )

    def gain(point):
        point = np.sort(point)[::-1]
        if np.ptp(point) <= reach:
            return before[tuple(point)]
        return np.exp(h) * gain(np.r_[point[:-1], point[-1] + options] - 1)

    for node in lattice.nodes:
        plain = plain_step(gain, np.roll(node, 1), h, step)
        assert after[tuple(node)] == pytest.approx(plain, rel=1e-6)  # its sweeps stop just short


def test_the_chamber_holds_each_sorted_point_once():
    points = (x for x in product(range(-5, 6), repeat=4) if sum(x) == 0 and np.ptp(x) <= 5)
    expected = {tuple(sorted(x, reverse=True)) for x in points}
    assert sorted(map(tuple, chamber.build(4, 1, 5).nodes)) == sorted(expected)


def test_threads_change_nothing(monkeypatch):
    alone = many_options.least_favourable.__wrapped__(4, 4)
    monkeypatch.setattr(many_options, "THREADS", 3)
    monkeypatch.setattr(many_options, "_WORK_FOR_A_THREAD", 1)
    assert many_options.least_favourable.__wrapped__(4, 4) == pytest.approx(alone, rel=1e-12)


def test_the_shares_of_three_follow_the_posterior():
    _, posterior, shares = asymptotic.shares_of_three(0.9)
    assert shares.min() >= 0 and shares.sum(axis=1) == pytest.approx(1)
    assert shares[np.ptp(posterior, axis=1).argmin()] == pytest.approx([1 / 3] * 3)
    assert shares[posterior > 0.9] == pytest.approx(1)
    assert shares[posterior < 0.05] == pytest.approx(0)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"options": 1}, "from 2 to 6"),
        ({"options": 7}, "from 2 to 6"),
        ({"baseline": "known"}, "need a drifting `baseline`"),
        ({"baseline": "steady"}, "need a drifting `baseline`"),
        ({"method": "batches"}, "must be fd"),
        ({"options": 5, "tol": 1e-5}, "must be at least"),
    ],
)
def test_refusals(given, words):
    with pytest.raises(asymptotic.InputError, match=words):
        asymptotic.minimax_constant(**{"baseline": "drifting", "options": 3, **given})


def test_what_needs_two_options_says_so():
    worst = constant(3, tol=0.01)
    for call in (lambda: asymptotic.limit_regret(worst), lambda: worst.prior(0.5, 100)):
        with pytest.raises(asymptotic.InputError, match="two `options`"):
            call()


def test_the_command(run, ask, refused):
    command = "constant --baseline drifting --tol 0.01 --options"
    assert "lower bound" in run(f"{command} 3")[1]
    found = ask(f"{command} 3")
    d = found["beta"]
    rows = [[-d, -d, 1 / 3], [d, 0, 1 / 3], [0, d, 1 / 3]]
    assert np.array(found["prior"]) == pytest.approx(np.array(rows))
    assert "two or three --options" in refused(f"{command} 4 --plot shares.png")
