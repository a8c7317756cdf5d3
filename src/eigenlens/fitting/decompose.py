"""The fit of data with no gaps, for a count or a variance fraction."""

from __future__ import annotations

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.core.memory import require_memory
from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.core.rules import count_for_fraction
from eigenlens.core.spectrum import Spectrum
from eigenlens.errors import InputError
from eigenlens.fitting.settings import Settings
from eigenlens.solvers.choice import COVARIANCE, LANCZOS, Solver, choose_solvers
from eigenlens.solvers.problem import Problem, Solve
from eigenlens.sources.base import Resident, Source

_CHEAP_IN_FULL = 1000
_FIRST_LOOK = 32  # components, when a variance fraction is asked for


def check_count(k: int, n_samples: int | None, n_features: int) -> None:
    limit = min(n_samples or n_features, n_features)
    if k > limit:
        rows = f"{n_samples:,} rows and " if n_samples else ""
        raise InputError(
            f"Cannot keep {k:,} components: the data has {rows}{n_features:,} columns, so "
            f"n_components={k} must be between 0 and min(n_samples, n_features)={limit}."
        )


def decompose(
    source: Source, settings: Settings, moments: Moments | None = None
) -> tuple[Model, Moments]:
    """The model, and the moments behind it. Pass full `moments` where they are already known."""
    p, wanted = source.n_features, settings.n_components
    assert not isinstance(wanted, str)
    known_rows = source.n_rows if isinstance(source, Resident) and source.weights is None else None
    expected = min(source.n_rows or p, p) if wanted is None else settings.count
    if expected is not None:
        check_count(expected, known_rows, p)
        require_memory(
            24.0 * expected * p, f"{expected:,} components of {p:,} columns", "Ask for fewer."
        )
    if moments is None:
        k = None if expected is None else max(expected, 1)
        solvers = choose_solvers(source, k, settings.solver, settings.scale)
        moments = source.moments(full=solvers[0] is COVARIANCE)
    else:
        solvers = [COVARIANCE]
    if moments is None or moments.dof <= 0:
        raise InputError(
            f"PCA needs at least 2 rows, and the data has {1 if moments else 0} sample(s) "
            "with a weight above zero."
        )
    limit = min(moments.n_samples, p)
    if wanted is None:
        wanted = limit
    check_count(int(wanted), moments.n_samples, p)

    about = moments if settings.center else moments.about_zero()
    centring = Centring.of(about, settings.scale, source.is_float32, settings.indicator_weights)
    problem = Problem(source, about, centring, isinstance(wanted, float), settings.center)
    spectrum, solver = _solve(problem, solvers, wanted)
    if isinstance(wanted, float):
        ratios = spectrum.squares / (spectrum.total or 1.0)
        wanted = max(1, min(count_for_fraction(ratios, wanted), len(ratios)))
    squares, axes = spectrum.leading(wanted, centring.factor > 0, source.is_float32)
    model = Model(
        mean=about.mean,
        column_deviations=centring.column_deviations,
        components=axes,
        deviations=np.sqrt(squares) * centring.unit,
        residual_deviation=spectrum.residual(wanted) ** 0.5 * centring.unit,
        n_samples=moments.n_samples,
        dof=moments.dof,
        solver=solver.name,
        scaled=settings.scale,
        whiten=settings.whiten,
        missing=settings.missing,
        feature_names=settings.feature_names,
        indicator_weights=settings.indicator_weights,
        centered=settings.center,
    )
    return model, moments


def _solve(problem: Problem, solvers: list[Solver], wanted: int | float) -> tuple[Spectrum, Solver]:
    if not problem.rank_bound:
        no_axes = np.zeros((0, problem.source.n_features))
        return Spectrum(np.zeros(0), no_axes, 0.0, complete=True), solvers[-1]
    for solver in (*solvers, LANCZOS):
        spectrum = _enough(solver.prepare(problem), problem, wanted)
        if spectrum is not None:
            return spectrum, solver
    raise AssertionError("Lanczos never declines")


def _enough(solve: Solve, problem: Problem, wanted: int | float) -> Spectrum | None:
    """Solve for more and more components, until those wanted and the rest's variance are known."""
    k = _FIRST_LOOK if isinstance(wanted, float) else max(wanted, 1)
    while True:
        k = min(k, problem.rank_bound)
        spectrum = solve(k)
        if spectrum is None or spectrum.complete or k == problem.rank_bound:
            return spectrum
        found, kept = len(spectrum.squares), spectrum.squares.sum()
        if isinstance(wanted, float) and found and kept <= wanted * (1 + 1e-12) * spectrum.total:
            k += max(k // 2, int((wanted * spectrum.total - kept) / spectrum.squares[-1]) + 1)
        elif found < wanted:
            k += max(k // 2, 8)
        elif (
            spectrum.total - kept < 1e-12 * spectrum.total and problem.rank_bound <= _CHEAP_IN_FULL
        ):
            k = problem.rank_bound  # so little is left out that a subtraction would lose it
        else:
            return spectrum
