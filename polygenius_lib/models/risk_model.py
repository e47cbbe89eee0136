"""A fitted model that predicts for new people, and its JSON file."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Final, Literal

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from polygenius_lib.disclosure.models import Support, shared_model
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.models.families import FAMILIES, KINDS, Family
from polygenius_lib.stats.design import UNNAMED, Encoding, Term
from polygenius_lib.stats.regression import linear_predictor
from polygenius_lib.stats.response import Kind
from polygenius_lib.stats.units import converted
from polygenius_lib.study.sampling import Sampling
from polygenius_lib.study.screening import has_enough
from polygenius_lib.study.study import Study

FORMAT: Final = 2


@dataclass(frozen=True)
class Equation:
    """One linear predictor, on standardised terms: covariates first, then scores."""

    intercept: float
    coefficients: list[float]


@dataclass(frozen=True)
class ScoreScale:
    """A score's ``slopes`` on the covariates, 0 but for ancestry's, and the ``sd`` they leave."""

    slopes: list[float]
    sd: float


@dataclass(frozen=True)
class Modifiers:
    """The ``terms``, such as age, with which the score's effect changes.

    ``shift`` is added to the linear predictor of absolute risk. Its coefficients are of
    :meth:`RiskModel.risk_terms`. Each term is multiplied ``by_score``, but for the main effect of
    a group that is no covariate. ``levels`` has the known levels of such groups.
    """

    terms: list[Term]
    shift: Equation
    by_score: list[bool]
    levels: dict[str, list[str]]

    def apply(
        self, samples: pd.DataFrame, levels: dict[str, list[str]], score: np.ndarray
    ) -> np.ndarray:
        """A row per term. Someone of no known group gets the average: the column may be absent."""
        groups = samples.reindex(columns=list(self.levels)).astype(object)
        known = {name: each.where(each.isin(self.levels[name])) for name, each in groups.items()}
        rows = Encoding(self.terms, levels | self.levels).apply(samples.assign(**known))
        rows = np.nan_to_num(rows)
        rows[np.array(self.by_score, dtype=bool)] *= score
        return rows


@dataclass(frozen=True)
class Uncertainty:
    """The covariance of the levels, then of the coefficients of :meth:`RiskModel.risk_terms`.

    The level is the intercept, or the log baseline hazard at each of the model's times.
    """

    covariance: list[list[float]]


@dataclass(frozen=True, repr=False)
class RiskModel:
    """The result of :func:`fit_model`. It holds coefficients and nothing about any one person.

    ``equations`` has the main model first: ``"logistic"`` or ``"linear"``, and then
    ``"fine_gray"`` for a time to event, whose baseline ``hazards`` are kept at ``times`` alone. An
    equation that could not be fitted is absent. New people's scores must be computed as the
    tuning set's were, since they are standardised by its mean and SD.

    An ensemble's ``scores`` are those that have a weight, heaviest first. Its ``carriers`` are
    the fewest of them whose part of the sum explains 95% of the whole's variance.

    A model whose ``sampling`` is ``"case_control"`` has had its intercept moved from its
    ``case_share`` to the ``prevalence``. With none it has no absolute risks.
    """

    name: str
    kind: Kind
    covariates: list[Term]
    levels: dict[str, list[str]]
    scores: list[Term]
    layer: str
    equations: dict[str, Equation]
    horizon: float | None
    unit: str | None
    times: list[float]
    hazards: list[float]
    profiles: list[float] | None
    format: Literal[2]
    sampling: Sampling = "cohort"
    prevalence: float | None = None
    case_share: float | None = None
    score_scale: ScoreScale | None = None
    modifiers: Modifiers | None = None
    uncertainty: Uncertainty | None = None
    base: "RiskModel | None" = None
    support: Support | None = None
    carriers: list[str] | None = None

    def __repr__(self) -> str:
        return (
            f"RiskModel {self.name!r} ({', '.join(self.equations)}): "
            f"{len(self.covariates)} covariate terms, {len(self.scores)} scores"
        )

    @property
    def main(self) -> str:
        """The equation that :meth:`predict` uses by default."""
        return next(iter(self.equations))

    @property
    def families(self) -> list[Family]:
        return [FAMILIES[name] for name in self.equations]

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.covariates, self.levels)

    @property
    def score(self) -> str | None:
        """The model's score; None for the base model and for the ensemble."""
        return self.name if [term.column for term in self.scores] == [self.name] else None

    @property
    def has_absolute_risk(self) -> bool:
        is_anchored = self.sampling == "cohort" or self.prevalence is not None
        return KINDS[self.kind].own.has_absolute_risk and is_anchored

    @property
    def ancestry_terms(self) -> list[str]:
        """The columns whose part :meth:`adjusted_score` takes out of the score."""
        slopes = self.score_scale.slopes if self.score_scale else []
        pairs = zip(self.covariates, slopes, strict=False)
        return list(dict.fromkeys(term.column for term, slope in pairs if slope))

    def with_base(self, base: "RiskModel") -> "RiskModel":
        """This model carrying its base model, so that its file gives the gain in another cohort."""
        return replace(self, base=base)

    def in_unit(self, unit: str | None) -> "RiskModel":
        """This model with its times in another unit. An unknown unit is refused."""
        if self.unit is None or self.horizon is None or unit in (None, self.unit):
            return self
        horizon, *times = (converted(t, self.unit, str(unit)) for t in [self.horizon, *self.times])
        base = self.base and self.base.in_unit(unit)
        return replace(self, unit=unit, horizon=horizon, times=times, base=base)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each equation's coefficients, per SD of a number and per whole step of an indicator.

        A spline's are the differences between each knot and the first.
        """
        terms = [*self.covariates, *self.scores]
        per = np.array([1 if term.is_number else term.sd for term in terms])
        table = {name: each.coefficients / per for name, each in self.equations.items()}
        return pd.DataFrame({"term": [term.name for term in terms], **table})

    def ratios(self, model: str) -> pd.Series:
        """One equation's odds or hazard ratios, by term; missing if it could not be fitted."""
        return np.exp(self.coefficients.set_index("term").reindex(columns=[model])[model])

    @property
    def weights(self) -> pd.DataFrame:
        """``score, mean, sd, weight``: the main equation's weight per SD of each score."""
        weights = self.equations[self.main].coefficients[len(self.covariates) :]
        rows = [(t.column, t.mean, t.sd, w) for t, w in zip(self.scores, weights, strict=True)]
        return pd.DataFrame(rows, columns=["score", "mean", "sd", "weight"])

    def covariate_design(self, study: Study) -> np.ndarray:
        return self.encoding.apply(study.samples)

    def score_part(self, study: Study, model: str | None = None) -> np.ndarray:
        """What the scores add to each person's linear predictor.

        A gap takes the tuning set's mean, but someone who lacks most of the scores has no value.
        """
        part, gaps = np.zeros(len(study)), np.zeros(len(study), np.int32)
        weights = self._equation(model).coefficients[len(self.covariates) :]
        for term, weight in zip(self.scores, weights, strict=True):
            values = self.standardised(study, term)
            lacking = np.isnan(values)
            part += weight * np.where(lacking, 0.0, values)
            gaps += lacking
        return np.where(has_enough(gaps, len(self.scores)), part, np.nan)

    def adjusted_score(self, study: Study) -> np.ndarray:
        """The score, or an ensemble's sum, less what ancestry predicts of it, in tuning-set SDs."""
        if self.score:
            values = self.standardised(study, self.scores[0])
        else:
            values = self.score_part(study, KINDS[self.kind].own.name)
        if self.score_scale is None:
            return values
        if self.ancestry_terms:
            slopes = np.array(self.score_scale.slopes)
            values = values - linear_predictor(self.covariate_design(study), 0.0, slopes)
        return values / self.score_scale.sd

    def as_one_score(self, study: Study) -> Study:
        """The study with this model's score alone. An ensemble's is named ``"weighted sum"``."""
        if self.score:
            return Study(study.samples, study.score(self.score, self.layer))
        summed = self.score_part(study, KINDS[self.kind].own.name)
        return Study(study.samples, pd.DataFrame({"weighted sum": summed}, study.samples.index))

    def risk_terms(self, samples: pd.DataFrame, adjusted_score: np.ndarray) -> np.ndarray:
        """A row for each covariate term, for the score, and for each of the modifiers' terms."""
        rows = [self.encoding.apply(samples), adjusted_score]
        if self.modifiers:
            rows.append(self.modifiers.apply(samples, self.levels, adjusted_score))
        return np.vstack(rows)

    def risk_equation(self) -> tuple[float, np.ndarray]:
        """:meth:`risk_predictor` as an intercept and the coefficients of :meth:`risk_terms`."""
        own, count = self._equation(KINDS[self.kind].own.name), len(self.covariates)
        scale = self.score_scale or ScoreScale([0.0] * count, 1.0)
        weight = own.coefficients[-1] if self.score else 1.0
        slopes = np.append(own.coefficients[:count], 0) + weight * np.append(scale.slopes, scale.sd)
        if self.modifiers is None:
            return own.intercept, slopes
        shift = self.modifiers.shift
        slopes = np.pad(slopes, (0, len(self.modifiers.terms))) + shift.coefficients
        return own.intercept + shift.intercept, slopes

    def risk_predictor(self, study: Study) -> pd.Series:
        """The linear predictor of absolute risk, which has any modifiers of the score in it."""
        predictor = self.predict(study, KINDS[self.kind].own.name)
        if self.modifiers is None:
            return predictor
        shift, terms = (
            self.modifiers.shift,
            self.risk_terms(study.samples, self.adjusted_score(study)),
        )
        return predictor + linear_predictor(terms, shift.intercept, np.array(shift.coefficients))

    def standardised(self, study: Study, score: Term) -> np.ndarray:
        values = study.score(score.column, self.layer).to_numpy()
        return np.where(np.isfinite(values), (values - score.mean) / score.sd, np.nan)

    def predict(self, study: Study, model: str | None = None) -> pd.Series:
        """Each person's linear predictor; missing for someone who lacks a term."""
        equation = self._equation(model)
        coefficients = np.array(equation.coefficients[: len(self.covariates)])
        risk = linear_predictor(self.covariate_design(study), equation.intercept, coefficients)
        return pd.Series(risk + self.score_part(study, model), study.samples.index, name=self.name)

    def risk(self, study: Study, time: float | None = None) -> pd.Series:
        """Each person's chance of being a case.

        For a time to event that is the chance of diagnosis by ``time`` (the horizon by default),
        allowing for death first.
        """
        return self.risk_of(self.risk_predictor(study), time)

    def risk_of(self, predictor: Any, time: float | None = None) -> Any:
        """The absolute risk that goes with each value of the linear predictor."""
        family = KINDS[self.kind].own
        if family.has_absolute_risk and not self.has_absolute_risk:
            raise PolyGeniusError(
                "A case-control study has no absolute risks without the population's `prevalence`. "
                "Give it, or use `predict` for log odds."
            )
        hazard = self.hazard(time) if family.has_baseline_hazard else None
        return family.absolute_risk(predictor, hazard)

    def hazard(self, time: float | None = None) -> float:
        """The baseline cumulative hazard at one of ``times``."""
        self._equation(KINDS[self.kind].own.name)
        time = (self.horizon or 0.0) if time is None else time
        matches = np.flatnonzero(np.isclose(self.times, time))
        if not len(matches):
            raise PolyGeniusError(
                f"The model knows risks at {', '.join(f'{t:g}' for t in self.times)} {self.unit}, "
                f"but not at {time:g}. Fit it with `times=[{time:g}]`.",
                "unsuitable horizon",
            )
        return self.hazards[matches[0]]

    def _equation(self, model: str | None) -> Equation:
        require_known([model or self.main], self.equations, "fitted equation")
        return self.equations[model or self.main]

    def shared(self, min_cell: int = 5) -> "RiskModel":
        """This model as it may leave a secure environment: rounded, and with no exact count."""
        return _adapter().validate_python(shared_model(json.loads(self.to_json()), min_cell))

    def to_json(self) -> str:
        return _adapter().dump_json(self, indent=1, exclude_defaults=True).decode()

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @staticmethod
    def load(path: str | Path) -> "RiskModel":
        """Read a model that :meth:`save` or a run wrote."""
        try:
            return _adapter().validate_python(_migrated(json.loads(Path(path).read_bytes())))
        except (OSError, ValueError, RecursionError) as error:
            raise PolyGeniusError(
                f"{path} is not a readable model. Give the model.json of a run. ({error})"
            ) from error


def _migrated(saved: Any) -> Any:
    """A file of any earlier format, in this one."""
    if isinstance(saved, dict) and saved.get("format", 1) == 1:
        kind = saved.get("kind")
        saved = saved | {"kind": "time_to_event" if kind == "dated" else kind, "format": 2}
        saved = json.loads(json.dumps(saved).replace("(one person's level)", UNNAMED))
    return saved


@cache
def _adapter() -> TypeAdapter[RiskModel]:
    return TypeAdapter(RiskModel)
