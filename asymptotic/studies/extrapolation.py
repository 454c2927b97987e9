"""The limit of exact values at growing horizons, fitted without being told the constant."""

from collections.abc import Sequence

import numpy as np

from asymptotic.core.types import Estimate, Floats

_SAFETY = 2  # on how far the fit moves, since each further term moves it again


def expansion(
    small: Floats, values: Floats, errors: Floats, weights: Floats, powers: Sequence[int]
) -> list[Estimate]:
    """The least-squares coefficients of the `values` in all but the last of these `powers`.

    Each error is twice how far its coefficient moves with the last power added or an end row left
    out, plus the most that the values' own `errors` can move it.
    """
    terms, scales = len(powers) - 1, small[-1] ** np.array(powers)
    basis = weights[:, None] * small[:, None] ** powers / scales

    def estimator(rows: slice, columns: int) -> Floats:
        """The linear map from the values to the coefficients."""
        to_rows = np.diag(weights)[rows]
        return (np.linalg.pinv(basis[rows, :columns]) @ to_rows)[:terms] / scales[:terms, None]

    best = estimator(slice(None), terms)
    variants = (slice(None), terms + 1), (slice(1, None), terms), (slice(-1), terms)
    moves = [np.abs((estimator(*variant) - best) @ values) for variant in variants]
    spread = _SAFETY * np.max(moves, axis=0) + np.abs(best) @ errors
    return list(map(Estimate, (best @ values).tolist(), spread.tolist()))
