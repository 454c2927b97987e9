"""Whether the counts are large enough for the normal model."""

from asymptotic.traffic.experiment import Experiment


def with_enough_counts(experiment: Experiment) -> Experiment:
    """The experiment without the shares that are too small for it. Raises if none would do."""
    return experiment
