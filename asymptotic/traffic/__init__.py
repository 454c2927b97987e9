"""Splitting the traffic of a large experiment, period by period, in the normal model."""
