"""The minimax constant, optimisation included, against one projected solve by py-pde."""

import math
from collections.abc import Iterator

import numba
import numpy as np
import pde
from scipy.interpolate import CubicSpline

import asymptotic
from benchmarks import Row, row, timed


class Projected(pde.PDEBase):
    """v_s = ½v_yy − ½v_y, raised after each step to the obstacle s·(1 − e^y)."""

    BOUNDARY = {"x-": {"curvature": 0}, "x+": {"value": 0}}  # noqa: RUF012

    def evolution_rate(self, state, t=0):
        return (state.laplace(self.BOUNDARY) - state.gradient(self.BOUNDARY)[0]) / 2

    def make_evolution_rate(self, state, backend):
        laplace = state.grid.make_operator("laplace", self.BOUNDARY, backend=backend)
        d_dy = state.grid.make_operator("d_dx", self.BOUNDARY, backend=backend)
        return numba.njit(lambda v, t: (laplace(v) - d_dy(v)) / 2)

    def make_post_step_hook(self, state, backend):
        obstacle = -np.expm1(state.grid.axes_coords[0])

        def project(v, t, dt):
            for i in range(len(v)):
                v[i] = max(v[i], (t + dt) * obstacle[i])
            return v, dt

        return project, self.dt


def projected_solve(worst: asymptotic.MinimaxConstant, cells: int) -> tuple[float, float]:
    """The time that the compiled stepper takes, and r at the known optimum."""
    s = (worst.alpha + worst.beta) ** 2
    grid = pde.CartesianGrid([(-2.5, 11.5)], cells)  # as short as an error of 1e-6 allows
    steps = math.ceil(s / (0.95 * grid.discretization[0] ** 2))  # just inside the stability limit
    equation = Projected()
    equation.dt = s / steps
    state = pde.ScalarField(grid)
    stepper = pde.EulerSolver(equation, backend="numba").make_stepper(state, equation.dt)
    stepper(state.copy(), 0, equation.dt)
    seconds, _ = timed(lambda: stepper(state.copy(), 0, s))
    stepper(state, 0, s)
    y = math.log(worst.lam * worst.beta / ((1 - worst.lam) * worst.alpha))
    saved = CubicSpline(grid.axes_coords[0], state.data)(y) / s
    return seconds, (1 - worst.lam) * worst.alpha * (1 - saved)


def run() -> Iterator[Row]:
    worst = asymptotic.minimax_constant(method="integral", tol=1e-13)
    cells = 500
    while True:  # the error falls as cells⁻², which finds the coarsest grid that will do
        peer, risk = projected_solve(worst, cells)
        if abs(risk - worst.constant) <= 1e-6:
            break
        cells = math.ceil(1.005 * cells * math.sqrt(abs(risk - worst.constant) / 1e-6))
    yield row(f"py-pde, one projected solve, {cells:,} cells", peer, risk - worst.constant)
    for name, method, tol, target in (
        ("finite differences to 1e-9", "fd", 1e-9, 10),
        ("integral equation to 1e-12", "integral", 1e-12, 150),
    ):
        ours, found = timed(lambda m=method, t=tol: asymptotic.minimax_constant(method=m, tol=t))
        yield row(name, ours, found.error, peer / ours, at_least=target)
