"""The sentences of the methods paragraph on validation, percentiles, age and reclassification."""

from collections.abc import Iterable, Iterator, Sequence
from html import unescape

from polygenius_lib.formatting.text import listed
from polygenius_lib.models.cross_fitting import CrossFitted
from polygenius_lib.models.design_matrix import covariates_of
from polygenius_lib.models.external import Transferred
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.study.cohort import Cohort


def plain_list(names: Iterable[object]) -> str:
    return unescape(listed(names, most=100))


def without_tuning(origin: Transferred | CrossFitted) -> Iterator[str]:
    if isinstance(origin, CrossFitted):
        terms = covariates_of(origin)
        base = f"of {plain_list(terms)}" if terms else "with no covariates"
        yield (
            f"The standardised score was added to a base model {base}. Predictions from both "
            f"models were cross-fitted over {len(origin.parts)} folds."
        )
        return
    yield (
        "The model had been fitted in another cohort, and its coefficients were frozen. Scores "
        "were standardised in this one."
    )
    if origin.held:
        yield f"The terms {plain_list(origin.held)} were held at that cohort's means."
    if origin.base:
        yield "Gains are over that study's base model."
    yield "The model was assessed as it stood, and after its baseline was fitted afresh."


def of_the_score(
    cohort: Cohort, model: RiskModel | None, thresholds: Sequence[float], has_base: bool
) -> Iterator[str]:
    is_timed = cohort.kind == "time_to_event"
    cox = " by cause-specific Cox regression, with a score test of proportional hazards" * is_timed
    yield f"The score's quintiles and top 10, 5 and 1% were compared with its middle quintile{cox}."
    if is_timed and cohort.age_at_entry:
        yield (
            "With age as the time scale and delayed entry, we estimated Aalen-Johansen cumulative "
            "incidence in those groups, and hazard ratios by band of age."
        )
    if model is None or not model.has_absolute_risk:
        return
    if cohort.clinical_risk:
        scale = "complementary log-log" if is_timed else "logit"
        is_term = any(
            term.link and term.column == cohort.clinical_risk for term in model.covariates
        )
        entered = f" entered the models on the {scale} scale, and" * is_term
        yield f"The clinical risk {cohort.clinical_risk}{entered} was also assessed as supplied."
    if thresholds and (cohort.clinical_risk or has_base):
        risks = plain_list(f"{100 * each:g}%" for each in thresholds)
        yield f"Net reclassification of events and of non-events was computed at {risks}."
