"""The diffusion limit of the bandit, as the horizon grows.

The equation of Kolnogorov's slides stands at the head of `known/equation.py`.

    known/               the slides' problem, in which the old option's rate is known
    steady.py            that rate is constant but unknown
    drifting/            that rate may move; for two options, or up to six
    discounted/          time has the weight exp(−t) and no end
    constant.py          the minimax constant of each of the three, and the prior that attains it
    least_favourable.py  the search for that prior where the rate is not known
    regret.py            the regret of that prior's rule at every gap
    prior_risk.py        the Bayes risk of any other prior
    proof/               bounds on the known baseline's constant, proved in ball arithmetic
    numerics/            the grids, costs and extrapolations that they share

Nothing here imports an exact recursion, so their agreement is evidence.
"""
