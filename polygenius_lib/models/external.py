"""External validation: a model that was fitted in one cohort, made ready for another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import optimize, special

from polygenius_lib.diagnostics import diagnostics_table
from polygenius_lib.errors import PolyGeniusError, suggest
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.holding import at_their_mean, held_names
from polygenius_lib.models.local_ancestry import adjusted_here
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.results import Result
from polygenius_lib.stats.design import Encoding, Term, complete_rows
from polygenius_lib.stats.explained import varies
from polygenius_lib.stats.names import RECALIBRATED
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import time_grid, time_order, times_of
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.sampling import sampling_of
from polygenius_lib.study.study import Study

_FAR, _FAIRLY_FAR, _OTHER_SCALE = 6, 3, 10  # in SDs, and as a ratio of SDs
_SDS_BETWEEN_KNOTS = 3.3  # the outer ones are the 5th and 95th percentiles


@dataclass(frozen=True, repr=False, eq=False)
class Transferred(Result):
    """The result of :func:`transfer`.

    Attributes
    ----------
    model, base
        Ready for :func:`confirm`. ``base`` is None if the file did not carry one.
    shifts
        ``term, role, shift, scale``, for each score and covariate: its mean here less its mean
        there, in SDs there, and its SD here over its SD there.
    held
        The covariates and scores that are held at their mean.
    """

    main, keys = "shifts", ("term",)

    model: RiskModel
    base: RiskModel | None
    shifts: pd.DataFrame
    held: list[str]
    diagnostics: pd.DataFrame

    @property
    def models(self) -> list[RiskModel]:
        return [self.base, self.model] if self.base else [self.model]

    def _heading(self) -> str:
        return f"This cohort beside the one that fitted {self.model.name}"


def transfer(
    model: RiskModel,
    study: Study,
    outcome: str | Outcome | Surv,
    *,
    at_mean: Sequence[str] = (),
    ancestry: Sequence[str] = (),
    horizon: float | None = None,
    times: Sequence[float] = (),
) -> Transferred:
    """Make a model from another cohort ready to be tested on everyone in this one.

    Nothing is fitted to the outcome. Times are converted to this outcome's unit.
    Scores are standardised afresh, since another array or tool shifts and stretches them; so a
    true difference between the cohorts' mean scores is lost with that.

    Parameters
    ----------
    at_mean
        Covariates or scores, by name or glob, to hold at the other cohort's mean: those that are
        missing here, and those that mean nothing here, such as centres and principal components.
    ancestry
        This cohort's own columns of ancestry. The score is adjusted for them, and one SD of what
        is left has the effect that it had in the other cohort.
    horizon, times
        When risks are wanted, in this outcome's unit, if not at the model's horizon. Between the
        model's own times, its baseline hazard is interpolated.

    Examples
    --------
    >>> import polygenius_lib as pg
    >>> there, here = (pg.simulate.study(2_000, scores=1, seed=seed) for seed in (1, 2))
    >>> model = pg.fit_model(there, "case", covariates=["age", "PC1"], score="trait.1.clump")
    >>> transfer(model, here, "case", at_mean=["PC*"]).model
    RiskModel 'trait.1.clump' (logistic): 1 covariate terms, 1 scores
    """
    outcome, held = as_outcome(outcome), held_names(model, at_mean)
    response = outcome.resolve(study.samples)
    require_same_kind(model, response)

    def carried(frozen: RiskModel) -> RiskModel:
        ready = replace(at_their_mean(frozen, held), base=None)
        require_covariates(ready.encoding.columns, study.samples.columns)
        require_scores(ready, study.score_names(ready.layer))
        if isinstance(outcome, Surv):
            ready = _at_times(ready.in_unit(outcome.unit), response, horizon, times)
        if ready.has_absolute_risk:  # how these people were sampled decides how they are weighed
            ready = _sampled_as(ready, outcome, response)
        return ready

    ready = carried(model)
    people = study.subset(complete_rows(study.samples, [*ready.encoding.columns, *ancestry]))
    scores = [_standardised_here(people, ready, term) for term in ready.scores]
    rows = [
        (old.column, "score", (new.mean - old.mean) / old.sd, new.sd / old.sd)
        for old, new in zip(ready.scores, scores, strict=True)
    ]
    rows += _covariate_shifts(ready, people.samples)
    moved = adjusted_here(replace(ready, scores=scores), model, people, ancestry)
    if not response.has_cases:
        _require_same_unit(moved.predict(study), response)
    return Transferred(
        moved,
        model.base and carried(model.base),
        pd.DataFrame(rows, columns=["term", "role", "shift", "scale"]),
        held,
        diagnostics_table([]),
    )


def recalibrate(
    model: RiskModel, study: Study, outcome: str | Outcome | Surv, name: str = RECALIBRATED
) -> RiskModel:
    """The model with its baseline hazard, or its intercept, fitted afresh to these people.

    Every other coefficient stays, so nobody's rank changes. Its risks are then close to right on
    average in these people by construction, and what is left to test is the calibration slope.
    """
    outcome = as_outcome(outcome)
    response, family = outcome.resolve(study.samples), KINDS[model.kind].own
    require_same_kind(model, response)
    model = model.in_unit(getattr(outcome, "unit", None))
    offset = model.risk_predictor(study).to_numpy()
    rows = np.flatnonzero(response.known & ~np.isnan(offset))
    rows = rows[time_order(response[rows])]
    response, offset = response[rows], offset[rows]
    model = replace(model, name=name, uncertainty=None, base=None, support=None)
    if family.has_baseline_hazard:  # Breslow's estimator, with the predictor as an offset
        likelihood, no_terms = family.likelihood(response), np.empty((0, len(rows)))
        steps = likelihood.gradients(no_terms, offset[None], np.array([[0.0, 1.0]])).steps
        return replace(model, hazards=likelihood.hazards(steps, np.array(model.times))[0].tolist())
    model = _sampled_as(model, outcome, response)
    shift = _intercept_shift(response, offset, model.sampling == "case_control")
    fitted = model.equations[family.name]
    equations = {family.name: replace(fitted, intercept=fitted.intercept + shift)}
    return replace(model, equations=equations)


def require_same_kind(model: RiskModel, response: Response) -> None:
    if model.kind != response.kind:
        raise PolyGeniusError(
            f"The model is of a {KINDS[model.kind].label} trait, and this one is "
            f"{KINDS[response.kind].label}. Define the outcome as the model's study did.",
            "a model does not suit the trait",
        )


def require_covariates(needed: list[str], columns: Collection[str]) -> None:
    lacking = [name for name in needed if name not in columns]
    if lacking:
        raise PolyGeniusError(
            f"The model needs the covariate {_some(lacking)}, which this cohort lacks. Supply or "
            f"`derive` it under that name, or {_offer(lacking)}",
            "a model's term is missing",
        )


def require_scores(model: RiskModel, scores: Collection[str]) -> None:
    unscored = [term.column for term in model.scores if term.column not in scores]
    if unscored:
        rest = len(unscored) < len(model.scores)
        cure = f", or {_offer(unscored)}" if rest else ". `at_mean` cannot hold its only scores."
        raise PolyGeniusError(
            f"The model needs the score {_some(unscored)}, which this cohort lacks. "
            f"{suggest(unscored[0], scores)} Supply it under the model's name for it{cure}",
            "a model's term is missing",
        )


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:12])) + f" and {len(names) - 12:,} more" * (len(names) > 12)


def _offer(names: list[str]) -> str:
    listed = ", ".join(names[:12]) + ", …" * (len(names) > 12)
    return f"hold it at the other cohort's mean: `model: {{file: …, at_mean: [{listed}]}}`."


def _sampled_as(model: RiskModel, outcome: Outcome | Surv, response: Response) -> RiskModel:
    sampling = sampling_of(response, getattr(outcome, "sampling", None))
    share = float(response.case[response.known].mean()) if sampling == "case_control" else None
    return replace(model, sampling=sampling, prevalence=response.prevalence, case_share=share)


def _at_times(
    model: RiskModel, response: Response, horizon: float | None, times: Sequence[float]
) -> RiskModel:
    if not model.times or model.horizon is None:
        raise PolyGeniusError(
            "The model has no baseline hazard.", "a model does not suit the trait"
        )
    longest = min(max(model.times), np.nanmax(times_of(response)))
    horizon = horizon or model.horizon
    # Ten years are 3,652 or 3,653 days, as they are rounded.
    for time in (time for time in (horizon, *times) if not 0 < time <= 1.001 * longest):
        raise PolyGeniusError(
            f"There is no risk to test at {time:g} {model.unit}: the model knows risks up to "
            f"{max(model.times):g}, and follow-up here must last so long too. Set `horizon` and "
            "`horizons` to shorter times.",
            "unsuitable horizon",
        )
    grid = np.unique([*time_grid(horizon), *times])
    hazards = np.interp(grid, [0, *model.times], [0, *model.hazards]) if model.hazards else grid[:0]
    return replace(model, horizon=float(horizon), times=grid.tolist(), hazards=hazards.tolist())


def _standardised_here(study: Study, model: RiskModel, score: Term) -> Term:
    values = study.score(score.column, model.layer).to_numpy()
    values = values[np.isfinite(values)]
    if not varies(values):
        raise PolyGeniusError(
            f"The score {score.column!r} does not vary in this cohort. Compute it again, or "
            + _offer([score.column]),
            "a model's term is missing",
        )
    return replace(score, mean=float(values.mean()), sd=float(values.std(ddof=1)))


def _covariate_shifts(
    model: RiskModel, samples: pd.DataFrame
) -> list[tuple[str, str, float, float]]:
    """How each term lies here. One that is coded in another way is refused."""
    rows = []
    for column in model.encoding.columns:
        terms = [term for term in model.covariates if term.column == column and not term.by]
        try:
            design = Encoding(terms, model.levels).apply(samples)
        except PolyGeniusError as error:
            raise PolyGeniusError(f"{error} Or {_offer([column])}", error.kind) from error
        for term, values in zip(terms, design, strict=True):
            shift, scale = float(values.mean()), float(values.std())
            if term.level is None and _is_coded_otherwise(
                term, samples[column].astype(float), shift, scale
            ):
                raise PolyGeniusError(
                    f"The covariate {column!r} seems to be in another unit or coding: in the "
                    f"model's cohort, {_as_it_was(term)}. Convert it under `derive`, or "
                    + _offer([column]),
                    "a model does not suit the trait",
                )
            rows.append((term.name, "covariate", shift, scale))
    return rows


def _as_it_was(term: Term) -> str:
    if term.knots:
        return f"most values lay from {term.knots[0]:g} to {term.knots[-1]:g}"
    return f"{term.name} had mean {term.mean:.3g} and SD {term.sd:.3g}"


def _is_coded_otherwise(term: Term, column: pd.Series, shift: float, scale: float) -> bool:
    if term.basis is not None:  # a rare basis function is far from its mean for many people
        sd = np.ptp(term.knots) / _SDS_BETWEEN_KNOTS
        is_beyond = not term.knots[0] / _FAR < column.median() < term.knots[-1] * _FAR
        own = (
            (column.median() - np.median(term.knots)) / sd,
            (column.quantile(0.95) - column.quantile(0.05)) / np.ptp(term.knots),
        )
        return (is_beyond and abs(shift) > 1) or _is_far(*own)
    # Two codes a unit apart, such as 0 and 1, show in the mean and SD.
    low, share = divmod(term.mean, 1)
    had_two_codes = bool(np.isclose(term.sd**2, share * (1 - share), rtol=0.02)) and not term.link
    is_recoded = had_two_codes and column.nunique() <= 2 and not column.isin([low, low + 1]).all()
    return is_recoded or _is_far(shift, scale)


def _is_far(shift: float, scale: float) -> bool:
    is_squeezed = 1e-9 < scale < 1 / _OTHER_SCALE and abs(shift) > _FAIRLY_FAR
    return is_squeezed or abs(shift) > _FAR or scale > _OTHER_SCALE


def _require_same_unit(predicted: pd.Series, response: Response) -> None:
    values = response.values[response.known]
    apart = abs(predicted.mean() - values.mean())
    if apart > _FAIRLY_FAR * values.std() or predicted.std() > _FAIRLY_FAR * values.std():
        raise PolyGeniusError(
            f"The outcome seems to be in another unit: the model predicts about "
            f"{predicted.mean():.3g}, and its mean here is {values.mean():.3g}. Convert it under "
            "`derive`, and name that column as the outcome.",
            "a model does not suit the trait",
        )


def _intercept_shift(response: Response, offset: np.ndarray, is_case_control: bool) -> float:
    share = float(response.values.mean())
    if not response.has_cases:
        return share - float(offset.mean())
    if not 0 < share < 1:
        raise PolyGeniusError("Recalibration needs both cases and controls.", "too few cases")
    level = special.logit(share)
    ends = level - offset.max() - 1, level - offset.min() + 1
    shift = optimize.brentq(lambda by: special.expit(offset + by).mean() - share, *ends)
    if is_case_control and response.prevalence:  # Prentice and Pyke 1979
        shift += special.logit(response.prevalence) - level
    return float(shift)
