"""What a score means for someone of a given age and sex."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.steps import round_step
from polygenius_lib.study.bands import levels_of
from polygenius_lib.study.roles import age_column, sex_column
from polygenius_lib.study.strata import EVERYONE
from polygenius_lib.study.study import Study

PERCENTILES = (1, 5, 10, 25, 50, 75, 90, 95, 99)
_MOST_AGES = 8
_ENOUGH_FOR_A_MEAN = 500  # people, taken evenly in order of risk
_UNEXPLAINED_BY_AGE = 1e-3  # a covariate with less of its variance left is a function of age
_NUDGE = 1e-5


class _Cell(NamedTuple):
    stratum: str
    sex: str
    age: float | None
    rows: np.ndarray


def risk_table(
    study: Study,
    model: RiskModel,
    *,
    times: Sequence[float] = (),
    percentiles: Sequence[float] = PERCENTILES,
    age: str | None = None,
    sex: str | None = None,
    groups: str | None = None,
    min_cell: int = 5,
) -> pd.DataFrame:
    """Predicted risk at exact ages, for each sex and percentile of the score.

    Each figure is the mean risk that the study's people of that sex and about that age would have,
    were they exactly that age and at that percentile of :meth:`RiskModel.adjusted_score`. So a
    score that merely runs higher in one ancestry group does not widen the range. No outcome is
    used. A case-control model's risks are by percentile alone, since matching erases age and sex.

    Parameters
    ----------
    times
        When to give risks, besides the model's horizon. Fit the model with them too.
    age, sex
        Columns of the samples. By default, the model's covariates with such names, if any.
    groups
        A column, such as ancestry, for each of whose levels to give the table, as ``stratum``.
    min_cell
        There is no row for an age and sex that fewer people are near.

    Returns
    -------
    DataFrame
        ``time, sex, age, percentile, risk, n, lower, upper``. Where there is no age or sex, it is
        ``"all"``. The 95% interval counts the error of the fitted model, of the percentile, and of
        the mix of other covariates among these people.
    """
    if not (KINDS[model.kind].own.has_absolute_risk and model.scores):
        raise PolyGeniusError("A table of risks needs a model with cases, and a score.")
    require_known(filter(None, [age, sex, groups]), study.samples.columns, "column")
    if model.sampling == "cohort":
        age = age or age_column(term.column for term in model.covariates if term.level is None)
        sex = sex or sex_column(term.column for term in model.covariates)
    elif groups:
        raise PolyGeniusError(
            "In a case-control study each group's level of risk shows how it was recruited. Use "
            "`relative_odds` with `groups`."
        )
    else:
        age = sex = None
    known = study.samples[list({age, sex} - {None})].notna().all(axis=1).to_numpy()
    people = _People(study, model, percentiles, known, min_cell)
    moments = [None] if model.horizon is None else sorted({model.horizon, *times})

    rows = []
    for cell in _cells(study.samples, people.rows, age, sex, groups):
        if len(cell.rows) >= max(min_cell, 1):
            setting = people.at_age(cell.rows, age, cell.age)
            labels = cell.stratum, cell.sex, EVERYONE if cell.age is None else f"{cell.age:g}"
            for time, percentile, risk, *bounds in people.risks(cell.rows, setting, moments):
                rows.append((time, *labels, percentile, risk, len(cell.rows), *bounds))
    columns = ["time", "stratum", "sex", "age", "percentile", "risk", "n", "lower", "upper"]
    table = pd.DataFrame(rows, columns=columns).astype({"time": float})
    table = table.sort_values("time", kind="stable", ignore_index=True)
    return table if groups else table.drop(columns="stratum")


def relative_odds(
    study: Study,
    model: RiskModel,
    *,
    percentiles: Sequence[float] = PERCENTILES,
    groups: str | None = None,
) -> pd.DataFrame:
    """The odds of being a case at each percentile of the score, over those at its median.

    This is what a case-control study can say without a prevalence. Percentiles are then those of
    the controls. With ``groups``, each level of that column is a ``stratum`` with its own rows.

    Returns
    -------
    DataFrame
        ``percentile, metric, estimate, lower, upper, n``.
    """
    if model.kind != "binary" or not model.scores:
        raise PolyGeniusError("Relative odds need a model of a binary trait, with a score.")
    people = _People(study, model, [*percentiles, 50], np.ones(len(study), dtype=bool), 1)
    require_known(filter(None, [groups]), study.samples.columns, "column")
    steps, tables = people.scores[:-1] - people.scores[-1], []
    for cell in _cells(study.samples, people.rows, None, None, groups):
        at_zero, at_one = people.at_zero_and_one(study.samples.iloc[_evenly(cell.rows)])
        per_score = np.append(0, (at_one - at_zero).mean(axis=1))  # the level cancels
        log_odds = steps * (people.coefficients @ per_score[1:])
        errors = np.abs(steps) * np.sqrt(per_score @ people.covariance(None) @ per_score)
        estimate, lower, upper = np.exp([log_odds, *normal_interval(log_odds, errors)])
        labels = {"stratum": cell.stratum, "percentile": percentiles, "metric": "odds_ratio"}
        numbers = {"estimate": estimate, "lower": lower, "upper": upper, "n": len(cell.rows)}
        tables.append(pd.DataFrame(labels | numbers))
    if not tables:
        raise PolyGeniusError(f"Nobody here has a value of {groups!r}.", "too few people")
    table = pd.concat(tables, ignore_index=True)
    return table if groups else table.drop(columns="stratum")


class _People:
    """Those whom the model can predict, in order of their risk but for the score."""

    def __init__(
        self,
        study: Study,
        model: RiskModel,
        percentiles: Sequence[float],
        known: np.ndarray,
        fewest: int,
    ) -> None:
        if not all(0 < percentile < 100 for percentile in percentiles):
            raise PolyGeniusError("Percentiles must lie between 0 and 100.")
        self.samples, self.percentiles = study.samples, percentiles
        self.intercept, self.coefficients = model.risk_equation()
        predictor, score = model.risk_predictor(study).to_numpy(), model.adjusted_score(study)
        rows = np.flatnonzero(known & ~np.isnan(predictor))
        if len(rows) < max(fewest, 1):
            raise PolyGeniusError("Too few people have every term of the model.", "too few people")
        # Unseen levels are few in the study, as was just checked, but may be many in one cell.
        self.model = replace(model, levels=model.encoding.levels_with(study.samples))
        rest = predictor - self.coefficients[len(model.covariates)] * score
        self.rows = rows[np.argsort(rest[rows], kind="stable")]
        self.weights = _population_weights(model, predictor)
        self.scores, self.score_errors = _quantiles(
            score[rows], self.weights[rows], np.divide(percentiles, 100)
        )

    def covariance(self, time: float | None) -> np.ndarray:
        """Of the level at this time, and then the coefficients."""
        terms, model = len(self.coefficients), self.model
        if model.uncertainty is None:
            return np.full((terms + 1, terms + 1), np.nan)
        level = 0 if time is None else int(np.abs(np.subtract(model.times, time)).argmin())
        whole = np.array(model.uncertainty.covariance)
        wanted = [level, *range(len(whole) - terms, len(whole))]
        return whole[np.ix_(wanted, wanted)]

    def at_age(self, rows: np.ndarray, column: str | None, age: float | None) -> dict[str, float]:
        """The values at an exact age: its own, and those of covariates such as its square."""
        if column is None or age is None:
            return {}
        numbers = {t.column for t in self.model.covariates if t.level is None and not t.link}
        near = self.samples[sorted(numbers - {column})].iloc[rows].astype(float)
        powers = np.vander(self.samples[column].to_numpy(float)[rows] - age, 3)
        fitted = np.linalg.lstsq(powers, near)[0]
        follows = (near - powers @ fitted).var() < _UNEXPLAINED_BY_AGE * near.var()
        is_clear = follows & (len(rows) >= 2 * len(fitted))
        return {column: age, **pd.Series(fitted[-1], near.columns)[is_clear]}

    def at_zero_and_one(self, samples: pd.DataFrame) -> list[np.ndarray]:
        """These people's terms, were their adjusted score 0, and were it 1."""
        both = self.model.risk_terms(pd.concat([samples] * 2), np.repeat([0.0, 1.0], len(samples)))
        return np.split(both, 2, axis=1)

    def risks(
        self, rows: np.ndarray, setting: dict[str, float], times: Sequence[float | None]
    ) -> Iterator[tuple[float | None, float, float, float, float]]:
        """The mean risk of these people, with its interval, at each time and percentile."""
        people = _effective_size(self.weights[rows])
        rows = _evenly(rows)
        samples, weights = self.samples.iloc[rows].assign(**setting), self.weights[rows]
        weights = weights / weights.sum()
        at_zero, at_one = self.at_zero_and_one(samples)
        per_score = self.coefficients @ (at_one - at_zero)
        places = list(zip(self.percentiles, self.scores, self.score_errors, strict=True))
        for time in times:
            covariance = self.covariance(time)
            for percentile, score, error in places:
                terms = at_zero + score * (at_one - at_zero)
                predictor = self.intercept + self.coefficients @ terms
                own = self.model.risk_of(predictor, time)
                slopes = weights * (self.model.risk_of(predictor + _NUDGE, time) - own) / _NUDGE
                risk, gradient = weights @ own, np.append(slopes.sum(), terms @ slopes)
                of_fit = gradient @ covariance @ gradient
                of_percentile = (slopes @ per_score * error) ** 2
                of_people = weights @ (own - risk) ** 2 / people
                with np.errstate(all="ignore"):
                    se = np.sqrt(of_fit + of_percentile + of_people) / (risk * (1 - risk))
                lower, upper = special.expit(normal_interval(special.logit(risk), se))
                yield time, percentile, risk, lower, upper


def _evenly(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _ENOUGH_FOR_A_MEAN:
        return rows
    return rows[
        ((np.arange(_ENOUGH_FOR_A_MEAN) + 0.5) * len(rows)).astype(int) // _ENOUGH_FOR_A_MEAN
    ]


def _effective_size(weights: np.ndarray) -> float:
    """Kish's: so many people of equal weight would give a mean as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _quantiles(
    values: np.ndarray, weights: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted quantiles, and their standard errors from Woodruff's (1952) interval."""
    margin = 2 * np.sqrt(shares * (1 - shares) / _effective_size(weights))
    wanted = np.clip([shares, shares - margin, shares + margin], 0, 1)
    middle, lower, upper = np.quantile(values, wanted, method="inverted_cdf", weights=weights)
    return middle, (upper - lower) / 4


def _population_weights(model: RiskModel, predictor: np.ndarray) -> np.ndarray:
    """How much commoner people like each of these are in the population than in the study."""
    if model.sampling == "cohort" or model.case_share is None:
        return np.ones(len(predictor))
    risk, share, prevalence = special.expit(predictor), model.case_share, model.prevalence
    if prevalence is None:
        return 1 - risk  # the chance of being a control
    return 1 / (risk * share / prevalence + (1 - risk) * (1 - share) / (1 - prevalence))


def _cells(
    samples: pd.DataFrame, rows: np.ndarray, age: str | None, sex: str | None, groups: str | None
) -> Iterator[_Cell]:
    everyone = {EVERYONE: np.ones(len(rows), dtype=bool)}
    sexes = everyone if sex is None else _sexes(samples[sex].iloc[rows])
    ages = ({} if age is None else _ages(samples[age].iloc[rows])) or {None: everyone[EVERYONE]}
    for stratum, of_group in (levels_of(samples, groups, rows) if groups else everyone).items():
        for level, of_sex in sexes.items():
            for exact, near in ages.items():
                yield _Cell(stratum, level, exact, rows[of_group & of_sex & near])


def _sexes(column: pd.Series) -> dict[str, np.ndarray]:
    codes, levels = pd.factorize(column, sort=True)
    # A bare 0 or 1 would not say which is which.
    names = [level if isinstance(level, str) else f"{level:g}" for level in levels]
    names = [name if name[:1].isalpha() else f"{column.name} = {name}" for name in names]
    return {name: codes == code for code, name in enumerate(names)}


def _ages(column: pd.Series) -> dict[float | None, np.ndarray]:
    """Round ages that the study covers, each with the people nearest to it."""
    if not pd.api.types.is_numeric_dtype(column):
        raise PolyGeniusError(f"The age column {column.name!r} must hold numbers.")
    ages = column.to_numpy(float)
    young, old = np.quantile(ages, [0.02, 0.98])
    if young == old:
        return {}
    step = round_step(old - young, _MOST_AGES)
    steps = np.arange(np.ceil(young / step), np.floor(old / step) + 1)
    return {float(step * each) + 0: np.round(ages / step) == each for each in steps}
