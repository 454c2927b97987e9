"""Slow, readable versions of the fast kernels. They work on floats, long doubles or fractions."""

import collections
import functools

import numpy as np


def one_arm(p, horizon, prior, looks=None):
    """The Bayes risk, and for each n the gain of going on over stopping at each k.

    This is the recursion of the problem statement, on posterior weights.
    """
    rates, weights = (np.array(column) for column in zip(*prior, strict=True))
    joint = [weights[:, None]]
    for _ in range(horizon):
        last = joint[-1]
        joint.append(np.hstack([last * (1 - rates[:, None]), last[:, -1:] * rates[:, None]]))
        total = joint[-1].sum(axis=0)
        joint[-1] = joint[-1] / np.where(total > 0, total, 1)
    risk, margins = 0 * joint[-1][0], []
    for n in reversed(range(horizon)):
        mean = rates @ joint[n]
        stop = (horizon - n) * (np.maximum(rates - p, 0) @ joint[n])
        go_on = np.maximum(p - rates, 0) @ joint[n] + mean * risk[1:] + (1 - mean) * risk[:-1]
        risk = np.minimum(stop, go_on) if looks is None or n == 0 or n in looks else go_on
        margins.append(stop - go_on)
    return risk[0], margins[::-1]


def by_sequences(p, horizon, prior):
    """The same risk from the chances of whole sequences, in long double. Nothing is subtracted, so
    it keeps its digits however small the weights are."""
    rates, weights = np.array(prior, np.longdouble).T
    powers = np.arange(horizon)
    successes, failures = rates[:, None] ** powers, (1 - rates[:, None]) ** powers
    risk = np.zeros(horizon + 1, np.longdouble)
    for n in reversed(range(horizon)):
        chances = weights[:, None] * successes[:, : n + 1] * failures[:, n::-1]
        stop = (horizon - n) * np.maximum(rates - p, 0) @ chances
        risk = np.minimum(stop, np.maximum(p - rates, 0) @ chances + risk[1:] + risk[:-1])
    return risk[0]


def two_rates(p, horizon, prior):
    """The same risk for two rates inside (0, 1), in long double and O(N) memory."""
    (bad, bad_weight), (good, good_weight) = np.array(prior, dtype=np.longdouble)
    success, failure = np.log(good / bad), np.log((1 - good) / (1 - bad))
    risk = np.zeros(horizon + 1, np.longdouble)
    step = np.arange(horizon) * (success - failure)
    for n in reversed(range(horizon)):
        odds = np.exp(np.minimum(step[: n + 1] + n * failure, 5000))
        go_on = bad_weight * (p - bad) + risk[:-1] + bad * np.diff(risk)
        risk = np.minimum((horizon - n) * good_weight * (good - p) * odds, go_on)
    return float(risk[0])


def follow(table, horizon, rates):
    """The chance of giving up and the expected trials at each rate, one trial at a time."""
    rates, rows = np.atleast_1d(np.asarray(rates, float))[:, None], dict(map(tuple, table))
    alive, used = np.ones_like(rates), 0
    for n in range(horizon):
        if n in rows:
            k = np.arange(n + 1)
            alive = alive * (k <= rows[n] if table.lower_is_better else k >= rows[n])
        used = used + alive.sum(axis=1)
        alive = np.c_[alive * (1 - rates), 0 * rates] + np.c_[0 * rates, alive * rates]
    return 1 - alive.sum(axis=1), used


def regret(table, p, horizon, rates):
    rates = np.atleast_1d(rates)
    edge, used = (
        (p - rates if table.lower_is_better else rates - p),
        follow(table, horizon, rates)[1],
    )
    return np.where(edge > 0, edge * (horizon - used), -edge * used)


def stopping_gain(rewards, horizon, limits):
    """The most that stopping can win, on the chances of whole paths and with every cell free.

    `limits` has the least and the most successes that each look after 0 may ask for.
    """
    rates, losses, prices = (np.asarray(column, np.longdouble)[:, None] for column in rewards)
    last = max(limits, default=0)
    gain = np.zeros(last + 2, np.longdouble)
    for n in range(last, -1, -1):
        gain = gain[:-1] + gain[1:]
        if n in limits:
            k, (least, most) = np.arange(n + 1), limits[n]
            stop = (((horizon - n) * losses + prices) * rates**k * (1 - rates) ** (n - k)).sum(0)
            gain = np.where(k < least, stop, np.where(k < most, np.maximum(stop, gain), gain))
    return float(gain[0])


def seen_rates(problem, rates):
    """The rates that a table may see at each true one, in rows, and their chances."""
    rates = np.atleast_1d(rates)[:, None]
    if problem.baseline_trials is None:
        return rates, np.ones(1)
    errors = np.linspace(-7, 7, 113)
    angles = np.arcsin(np.sqrt(rates)) + errors / (2 * problem.baseline_trials**0.5)
    chances = np.exp(-(errors**2) / 2)
    return np.sin(angles) ** 2, chances / chances.sum()


def trial(table, problem, rates):
    """The chance of never giving up and the regret, with a delay and an estimated baseline."""
    rates, horizon = np.atleast_1d(rates), problem.horizon
    seen, chances = seen_rates(problem, rates)
    stopped, used = follow(table, horizon - problem.delay, seen.ravel())
    stopped, used = (column.reshape(seen.shape) @ chances for column in (stopped, used))
    used = used + problem.delay * table.starts
    edge = problem.p - rates if problem.lower_is_better else rates - problem.p
    return 1 - stopped, np.where(edge > 0, edge * (horizon - used), -edge * used)


def trial_risk(problem, prior, price=0):
    """The Bayes risk of such a trial, if adopting an option whose rate is p has a price."""
    rates, weights = np.transpose([*prior, (problem.p, 0)])
    rates = 1 - rates if problem.lower_is_better else rates
    losses, prices = weights * (rates[-1] - rates), np.r_[0 * weights[1:], price]
    seen, chances = seen_rates(problem, rates)
    rewards = seen.ravel(), np.outer(losses, chances).ravel(), np.outer(prices, chances).ravel()
    limits = {n: (0, n + 1) for n in problem.look_times[1:]}
    gain = stopping_gain(rewards, problem.horizon - problem.delay, limits)
    never, always = (problem.horizon * np.maximum(side, 0).sum() for side in (-losses, losses))
    return min(never, always + price - gain)


def check_trial(found):
    """Every figure of a design, from the recursions above."""
    problem, limit = found.problem, found.problem.type_1_error
    slack = 1e-8 if problem.baseline_trials else 1e-12  # the two grids for p's error differ

    def lagrangian(log_price):
        return trial_risk(problem, found.prior, np.exp(log_price)) - np.exp(log_price) * limit

    risk = trial_risk(problem, found.prior)
    if limit:  # it is concave in the price, so a ternary search finds its top
        low, high = -12.0, np.log(problem.horizon / limit)
        while high - low > 1e-7:
            left, right = 0.51 * low + 0.49 * high, 0.49 * low + 0.51 * high
            low, high = (left, high) if lagrangian(left) < lagrangian(right) else (low, right)
        risk = max(risk, lagrangian(low))
    assert found.lower <= risk * (1 + 1e-7) + slack and risk <= found.upper + slack
    assert found.upper <= found.lower * (1 + 2 * found.tol) + slack

    rates = np.r_[problem.p, found.worst_rate, np.linspace(*problem.within, 41)]
    adopts, regrets = trial(found.table, problem, rates)
    mixed = sum(w * np.array(trial(table, problem, rates)) for table, w in found.mixture)
    assert max(adopts[0], mixed[0, 0]) <= (limit or 1) + slack
    assert found.type_1_error is None or abs(found.type_1_error - adopts[0]) <= 10 * slack
    assert mixed[1, 1:].max() <= found.upper + slack
    assert regrets[1:].max() - slack <= found.table_regret <= regrets[1] * (1 + 1e-8) + slack
    assert found.lower - slack <= found.table_lower <= found.table_regret >= found.upper


def two_arm_risk(weights, prior):
    """The Bayes risk of two unknown arms, with round n counted weights[n] times."""

    @functools.cache
    def risk(*counts):
        s1, f1, s2, f2 = counts
        if sum(counts) == len(weights):
            return 0
        joint = [(a, b, w * a**s1 * (1 - a) ** f1 * b**s2 * (1 - b) ** f2) for a, b, w in prior]
        first = weights[sum(counts)] * sum(w * max(b - a, 0) for a, b, w in joint)
        second = weights[sum(counts)] * sum(w * max(a - b, 0) for a, b, w in joint)
        return min(
            first + risk(s1 + 1, f1, s2, f2) + risk(s1, f1 + 1, s2, f2),
            second + risk(s1, f1, s2 + 1, f2) + risk(s1, f1, s2, f2 + 1),
        )

    return risk(0, 0, 0, 0)


def two_arm_regret(first_arm, weights, p1, p2):
    """The regret of a function from counts to the first arm's chance, one round at a time."""
    reached, total = {(0, 0, 0, 0): 1}, 0
    for weight in weights:
        later = collections.defaultdict(float)
        for counts, chance in reached.items():
            x = first_arm(*counts)
            total = total + weight * chance * (np.maximum(p1, p2) - x * p1 - (1 - x) * p2)
            for i, step in enumerate((x * p1, x * (1 - p1), (1 - x) * p2, (1 - x) * (1 - p2))):
                later[tuple(n + (j == i) for j, n in enumerate(counts))] += chance * step
        reached = later
    return total
