"""The diffusion limit for any prior on the gap, and for a baseline that is not known.

The horizon and the outcome's standard deviation are 1. All that the data say about the gap
d = new − old is a score z, a Brownian motion with drift d in a clock I, the information. The three
baselines differ only in how trials advance that clock. Risks are weighted by the likelihood ratio
exp(dz − d²I/2), so that z has no drift in any of the equations. See docs/baselines.md.
"""
