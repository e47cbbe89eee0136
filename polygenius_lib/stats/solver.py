"""Maximum likelihood for the covariates alone, and for the covariates with each of many scores.

Quasi-Newton steps from a nearby answer do nearly all of the work, since they need only gradients.
Whatever they leave goes to damped Newton from scratch, which alone may declare a failure. So a
start changes the time taken and never the answer.

Gradients are in single precision until the last. A ``rough`` fit skips double precision even there,
if it has so many people that rounding stays within the tolerance, and its information has about
seven digits.
"""

from typing import NamedTuple

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.anchor import Anchor, fits_in_single, rounding_errors
from polygenius_lib.stats.likelihoods import CompiledLikelihood, Likelihood
from polygenius_lib.stats.matrices import Batch
from polygenius_lib.stats.quasi_newton import TOLERANCE, quasi_newton
from polygenius_lib.stats.threads import lazy

_NEWTON_STEPS = 100
_HALVINGS = 40
_WELL_CONDITIONED, _FLAT = 0.01, 1e-14  # the least information over the most
_SETTLED = 1e-7  # a Newton step that confirms a fit
_VANISHED = 1e-9  # of the information at the start, in some direction

SEPARATED = "separated"
COLLINEAR = "collinear"
NOT_CONVERGED = "not_converged"
FAILURES = {
    SEPARATED: "the terms separate cases from controls, so a coefficient is infinite",
    COLLINEAR: "a term is constant or repeats the others, so its coefficient is unknown",
    NOT_CONVERGED: "the fit did not converge",
}


class Solution(NamedTuple):
    """Coefficients and their information. After a failure both are NaN."""

    coefficients: np.ndarray
    information: np.ndarray
    failure: str | None = None


class Fits(NamedTuple):
    """Several models' coefficients and baseline hazard steps, NaN for each that has a failure."""

    coefficients: np.ndarray
    steps: np.ndarray
    failures: list[str | None]


class Problem:
    """One likelihood and one design, to which scores can be added one at a time.

    A covariate that is constant or collinear among these people has coefficient 0.
    """

    def __init__(
        self, likelihood: Likelihood, design: np.ndarray, like: "Problem | None" = None
    ) -> None:
        """``like`` is another problem on this design, whose work on it is shared."""
        self.likelihood, self.design, self._like = likelihood, design, like
        self._no_score = matrices.no_score(design.shape[1])
        ones = np.ones(design.shape[1])
        gram: np.ndarray = like.gram if like else matrices.gram(design, self._no_score[0], ones)
        self.gram: np.ndarray = gram
        self._independent = matrices.independent_terms(gram)
        self._gram_inverse = matrices.inverse_on(gram, self._independent)
        self.free = self._independent.copy()
        self.free[0] = likelihood.intercept is not None
        self.free_with_score = np.append(self.free[:-1], True)
        self._start = (likelihood.intercept or 0.0) * np.eye(len(gram))[0]
        self._first_anchor: Anchor | None = None

    @lazy
    def _rough_design(self) -> np.ndarray:
        return self._like._rough_design if self._like else self.design.astype(np.float32)

    def fit_base(
        self, near: Solution | None = None, share: float = 1.0, rough: bool = False
    ) -> Solution:
        """The model with no score. ``near`` is its fit to people of whom these are a ``share``."""
        [no_score], is_cold = self._no_score, near is None or near.failure is not None
        if near is None or is_cold:
            weight = self.likelihood.weights(self.risk(no_score, self._start)).mean()
            near, share = Solution(self._start, weight * self.gram), 1.0
        start, information = near.coefficients[None], share * near.information[None]
        fits = self._refine(Batch(self._no_score), start, information, self.free, near, rough)
        if is_cold:
            self._first_anchor = None  # too far from the fits to come
        if np.isnan(fits.coefficients[0, 0]):
            return self._newton(no_score, self.free)
        return self.solved(no_score, fits.coefficients[0], self.free, rough)

    def regress(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each score's slopes on the covariates, and the sum of squares that they leave.

        That sum is NaN for a score that is constant or collinear here.
        """
        products = matrices.project(self.design, scores, scores)
        slopes = (self._gram_inverse * products[:, None, :]).sum(axis=2)
        left = products[:, -1] - (slopes * products).sum(axis=1)
        least = matrices.COLLINEAR * np.maximum(products[:, -1], scores.shape[1])
        return slopes, np.where(left > least, left, np.nan)

    def adds_something(self, scores: Batch) -> np.ndarray:
        """Which scores are neither constant nor collinear here."""
        # What a score leaves unexplained in a few people, it leaves in everyone.
        few, sample = self._sample
        _, left = sample.regress(matrices.take(scores.single, few))
        if np.all(left > matrices.COLLINEAR * 10 * self.design.shape[1]):
            return np.ones(len(scores), dtype=bool)
        return ~np.isnan(self.regress(scores.double)[1])

    @lazy
    def _sample(self) -> tuple[np.ndarray, "Problem"]:
        few = np.arange(min(self.design.shape[1], 8 * len(self.free)))
        return few, Problem(self.likelihood, matrices.take(self.design, few))

    def starts_from_base(
        self, base: Solution, slopes: np.ndarray, left: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Starts and approximate informations for scores, from what :meth:`regress` gave."""
        weight = self.mean_weight(base)
        to_base = np.eye(slopes.shape[1]) + slopes[:, :, None] * np.eye(slopes.shape[1])[-1]
        to_base[:, -1, -1] = 0
        informations = to_base.transpose(0, 2, 1) @ base.information @ to_base
        informations[:, -1, -1] += weight * left
        return np.tile(base.coefficients, (len(slopes), 1)), informations

    def mean_weight(self, base: Solution) -> float:
        """The information that one person gives about a standardised term."""
        if base.failure:
            return np.nan
        return float(
            self.likelihood.weights(self.risk(self._no_score[0], base.coefficients)).mean()
        )

    def fit_scores(
        self,
        scores: Batch,
        starts: np.ndarray,
        informations: np.ndarray,
        usable: np.ndarray,
        base: Solution,
        rough: bool = False,
    ) -> Fits:
        """Fit each ``usable`` score's model, from these starts and approximate informations."""
        hopeless = base.failure == SEPARATED  # then so is every model that contains it
        starts = np.where(usable[:, None] & (not hopeless), starts, np.nan)
        fits = self._refine(scores, starts, informations, self.free_with_score, base, rough)
        for m in np.flatnonzero(np.isnan(fits.coefficients[:, 0])):
            if hopeless or not usable[m]:
                solution = self.failed(SEPARATED if hopeless else COLLINEAR)
            else:
                solution = self._newton(scores.double[m], self.free_with_score)
            score = scores.double[m : m + 1]
            found = self.as_fits(score, solution.coefficients, solution.failure)
            [fits.coefficients[m]], [fits.steps[m]], [fits.failures[m]] = found
        return fits

    def fit_around(
        self, score: np.ndarray, base: Solution, full: Solution, coefficient: float, rough: bool
    ) -> Fits:
        """The covariates' fit with the score's coefficient held, from the ``full`` fit."""
        with_score = matrices.inverse_on(full.information, self.free_with_score)[-1]
        moved = (coefficient - full.coefficients[-1]) * with_score / with_score[-1]
        start = (full.coefficients + moved)[None]
        if not self.free.any():
            return self.as_fits(score[None], start[0], None)
        for caution in (1, 10):  # a long way from the full fit, the first step can overshoot
            information = caution * full.information[None]
            fits = self._refine(Batch(score[None]), start, information, self.free, base, rough)
            if not np.isnan(fits.coefficients[0, 0]):
                return fits
        return fits._replace(failures=[NOT_CONVERGED])

    def as_fits(self, score: np.ndarray, coefficients: np.ndarray, failure: str | None) -> Fits:
        """One model that was fitted elsewhere, as a batch of one."""
        steps = np.full((1, len(self.likelihood.event_times)), np.nan)
        if steps.size and not failure:
            steps = self.likelihood.gradients(self.design, score, coefficients[None]).steps
        return Fits(coefficients[None], steps, [failure])

    def risk(self, score: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return matrices.predict(self.design, score[None], coefficients[None])[0]

    def with_information(self, score: np.ndarray, coefficients: np.ndarray) -> Solution:
        risk = self.risk(score, coefficients)
        return Solution(coefficients, self.likelihood.information(self.design, score, risk))

    def solved(
        self, score: np.ndarray, coefficients: np.ndarray, free: np.ndarray, rough: bool = False
    ) -> Solution:
        """A fit that quasi-Newton has settled on, with its information."""
        if rough and fits_in_single(risk := self.risk(score, coefficients)):
            rounded = score.astype(np.float32)
            information = self.likelihood.information(self._rough_design, rounded, risk)
            if self._least_share(information, free) > _WELL_CONDITIONED:
                return Solution(coefficients, information)
        solution = self.with_information(score, coefficients)
        least = self._least_share(solution.information, free)
        if least > _WELL_CONDITIONED:
            return solution
        # Steps also become small where the likelihood is flat: far along a term that separates, or
        # along one that varies only among people censored before the first diagnosis.
        if least > _FLAT:
            step = self._newton_step(score, solution, free)
            if self._size(score, step) < _SETTLED:
                return solution
        return self._newton(score, free)

    def _least_share(self, information: np.ndarray, free: np.ndarray) -> float:
        """The information in the weakest direction, as a share of that in the strongest."""
        sizes = np.linalg.eigvalsh(information[np.ix_(free, free)]) * self.likelihood.unit**2
        return float(sizes.min(initial=np.inf) / sizes.max(initial=1))

    def _newton_step(self, score: np.ndarray, at: Solution, free: np.ndarray) -> np.ndarray:
        slopes = self.likelihood.gradients(self.design, score[None], at.coefficients[None])
        return matrices.inverse_on(at.information, free) @ slopes.gradients[0]

    def _size(self, score: np.ndarray, step: np.ndarray) -> float:
        """How far a step moves the risks, which settle even where nearly collinear terms jitter."""
        return float(np.sqrt(np.mean(self.risk(score, step) ** 2)) / self.likelihood.unit)

    def failed(self, failure: str) -> Solution:
        terms = len(self.free)
        return Solution(np.full(terms, np.nan), np.full((terms, terms), np.nan), failure)

    def _refine(
        self,
        scores: Batch,
        starts: np.ndarray,
        informations: np.ndarray,
        free: np.ndarray,
        near: Solution,
        rough: bool = False,
    ) -> Fits:
        answers = np.full(starts.shape, np.nan)
        steps = np.full((len(scores), len(self.likelihood.event_times)), np.nan)
        ready = np.flatnonzero(np.isfinite(starts.sum(axis=1) + informations.sum(axis=(1, 2))))
        block = informations[np.ix_(ready, free, free)]
        ready = ready[(np.linalg.eigvalsh(block) > 0).all(axis=1)]

        inverses = matrices.inverse_on(informations[ready], free)
        anchor, unit = self._anchor(near), self.likelihood.unit
        at_anchor = anchor.gradients(scores.single) if anchor else answers

        def gradients(models: np.ndarray, at: np.ndarray, single: np.ndarray) -> np.ndarray:
            # The last is within 5e-7 of the answer, which spares a pass for the hazard's steps.
            slopes, single = np.empty(at.shape), single & bool(anchor)
            if anchor and len(rows := ready[models[single]]):
                found = anchor.changes(_rows(scores.single, rows), at[single], informations[rows])
                slopes[single], steps[rows] = at_anchor[rows] + found.gradients, found.steps
            if len(rows := ready[models[~single]]):
                arguments = self.design, _rows(scores.double, rows), at[~single]
                slopes[~single], steps[rows] = self.likelihood.gradients(*arguments)
            return slopes

        is_fine = rounding_errors(informations[ready], inverses) < TOLERANCE * unit
        starts = np.where(self.free_with_score, starts[ready], 0.0)
        answers[ready] = quasi_newton(
            gradients, starts, inverses, unit, may_end_rough=is_fine & rough
        )
        return Fits(answers, steps, [None] * len(scores))

    def _anchor(self, near: Solution) -> Anchor | None:
        """For gradients in single precision. Any model ``near`` the base serves for all fits."""
        if near.failure or not isinstance(self.likelihood, CompiledLikelihood):
            return None
        if self._first_anchor is None:
            at = np.where(self.free, near.coefficients, 0.0)
            self._first_anchor = Anchor(self.likelihood, self.design, self._rough_design, at)
        return self._first_anchor if self._first_anchor.serves else None

    def _newton(self, score: np.ndarray, free: np.ndarray) -> Solution:
        likelihood, block = self.likelihood, np.ix_(free, free)
        at = self._start.copy()
        solution = self.with_information(score, at)
        if not free.any():
            return solution
        sizes, directions = np.linalg.eigh(solution.information[block])
        if not sizes[0] > _FLAT * sizes[-1] > 0:
            return self.failed(COLLINEAR)
        whiten = directions / np.sqrt(sizes)

        value = likelihood.value(self.risk(score, at))
        for _ in range(_NEWTON_STEPS):
            step = self._newton_step(score, solution, free)
            if self._size(score, step) < TOLERANCE:
                return solution._replace(coefficients=at + step)
            for _ in range(_HALVINGS):
                with np.errstate(all="ignore"):
                    reached = likelihood.value(self.risk(score, at + step))
                if np.isfinite(reached) and reached >= value - 1e-9 * (1 + abs(value)):
                    break
                step /= 2
            else:
                break
            at, value = at + step, reached
            with np.errstate(all="ignore"):
                solution = self.with_information(score, at)
                relative = whiten.T @ solution.information[block] @ whiten
            if not np.isfinite(relative).all() or np.linalg.eigvalsh(relative)[0] < _VANISHED:
                return self.failed(SEPARATED)
        return self.failed(NOT_CONVERGED)


def _rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return table if len(rows) == len(table) else table[rows]


def solve_each(
    problem: Problem, base: Solution, scores: np.ndarray, rough: bool = False
) -> list[Solution]:
    """Each score's model with its information, starting from the base model."""
    batch, (slopes, left) = Batch(scores), problem.regress(scores)
    starts, informations = problem.starts_from_base(base, slopes, left)
    fits = problem.fit_scores(batch, starts, informations, ~np.isnan(left), base, rough)
    free = problem.free_with_score
    return [
        problem.failed(failure) if failure else problem.solved(score, answer, free, rough)
        for score, answer, failure in zip(scores, fits.coefficients, fits.failures, strict=True)
    ]
