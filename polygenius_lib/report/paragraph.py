"""The methods paragraph."""

from collections.abc import Iterator, Sequence

from polygenius_lib import __version__
from polygenius_lib.disclosure.rules import strictest
from polygenius_lib.formatting.numbers import duration, metric_name
from polygenius_lib.formatting.text import counted
from polygenius_lib.models.cross_fitting import CrossFitted
from polygenius_lib.models.design_matrix import covariates_of
from polygenius_lib.models.external import Transferred
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.report.further_methods import of_the_score, plain_list, without_tuning
from polygenius_lib.settings import TraitSettings
from polygenius_lib.stats.names import ENSEMBLE
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.study import Study
from polygenius_lib.tuning import Tuned

_MODELS = {
    "time_to_event": "logistic regression for being diagnosed during follow-up, and "
    "Fine-Gray regression for the time to diagnosis",
    "binary": "logistic regression",
    "continuous": "linear regression",
}
_INTERVALS = {
    "time_to_event": "by DeLong's method for the AUC and the infinitesimal "
    "jackknife for concordance",
    "binary": "by DeLong's method for the AUC",
    "continuous": "by the delta method for R²",
}


def methods(
    settings: TraitSettings,
    cohort: Cohort,
    tuned: Tuned | Transferred | CrossFitted,
    model: RiskModel | None = None,
    *,
    thresholds: Sequence[float] = (),
    helps: bool = True,
    simulated: bool = False,
) -> str:
    """A paragraph of plain text that says what was done, from the fitted objects and the counts.

    The settings give only what was decided before any fit: who is a case, and who is left out. How
    the scores were made is not known here, so add that. If nobody tuned, ``tuned`` is the result
    of :func:`transfer` or :func:`cross_fit`. Unless the model ``helps``, its score is not studied
    further.
    """
    if isinstance(tuned, Tuned):
        did, horizon = (
            f"compared {counted(tuned.tried, 'score')}",
            duration(tuned.horizon, tuned.unit),
        )
        steps = _choosing(settings, cohort, tuned, model)
    else:
        model = tuned.model if isinstance(tuned, Transferred) else tuned
        did, horizon = f"tested the model of {model.name}", duration(model.horizon, model.unit)
        steps = [*without_tuning(tuned), f"The 95% intervals were found {_INTERVALS[model.kind]}."]
    has_base = not isinstance(tuned, Transferred) or tuned.base is not None
    sentences = [
        f"We {did} for {cohort.trait}{' in simulated data' * simulated}, with PolyGenius "
        f"{__version__}.",
        *_cases(settings, cohort),
        *_people(settings, cohort),
        *steps,
        *_further_checks(settings, cohort, horizon, model),
        *(of_the_score(cohort, model, thresholds, has_base) if helps else []),
        *cohort.notes,
    ]
    return " ".join(sentences)


def _choosing(
    settings: TraitSettings, cohort: Cohort, tuned: Tuned, model: RiskModel | None
) -> list[str]:
    return [
        *_tuning(settings, cohort, tuned),
        f"The score with the highest mean {metric_name(tuned.criterion)} was {tuned.recommended}.",
        "Scores that could not be told from it were found by Hsu's comparisons with the best, at "
        "the 5% level.",
        *_ensemble_chosen(model),
        f"{'Both models' if model and model.carriers else 'Its model'} and the base model were "
        "then fitted to the whole tuning set and measured once "
        f"in the held-out set, with 95% intervals {_INTERVALS[tuned.kind]}.",
        *_refitted(tuned, model),
    ]


def _refitted(tuned: Tuned, model: RiskModel | None) -> Iterator[str]:
    if model and covariates_of(model) != tuned.covariates:
        yield f"The final model was built on {_base_model(covariates_of(model))}."


def _base_model(terms: list[str]) -> str:
    return f"a base model of {plain_list(terms)}" if terms else "a base model with no covariates"


def _ensemble_chosen(model: RiskModel | None) -> Iterator[str]:
    if model and model.carriers:
        yield (
            "The ensemble exceeded that score's estimate, corrected for selection, and was taken "
            f"as the predictor. It gives weight to {counted(len(model.scores), 'score')}."
        )


def _cases(settings: TraitSettings, cohort: Cohort) -> Iterator[str]:
    sources = cohort.sources.loc[cohort.sources["counted"].astype(bool), "source"]
    if len(sources):
        rule = settings.definition
        needed = 2 if rule.name == "double" else rule.at_least
        where = f"at least {needed} of " if needed > 1 else "any of " * (len(sources) > 1)
        dated = "the record that completed that" if needed > 1 else "the earliest"
        when = " at any time" if cohort.kind == "binary" else f", and was dated by {dated}"
        noun = "sources" if len(sources) > 1 else "source"
        yield f"A case had a record in {where}the {noun} {plain_list(sources)}{when}."
    code_lists = [
        f"{plain_list(source.match)} in {source.name or source.code or source.codes}"
        for source in settings.diagnoses
        if source.match
    ]
    if code_lists:
        yield f"Records were found by these prefixes of codes: {'; '.join(code_lists)}."
    if cohort.kind != "time_to_event":
        return
    if not len(sources):
        yield "Events other than the outcome were treated as competing events."
        return
    barred = plain_list(settings.prevalent_sources) if settings.prevalent_sources else "any source"
    yield (
        "People were followed from entry until diagnosis, death or the end of observation, with "
        "death as a competing event."
    )
    if settings.prevalent_sources != []:
        yield f"Those with a record on or before entry in {barred} counted as prevalent."


def _people(settings: TraitSettings, cohort: Cohort) -> Iterator[str]:
    if settings.include:
        yield f"Only people who met the condition {settings.include} were eligible."
    steps = cohort.flow.loc[cohort.flow["people"] > 0, "step"]
    reasons = steps[steps.str.startswith("Left out: ")].str.removeprefix("Left out: ")
    if len(reasons):
        yield f"People were left out for these reasons: {'; '.join(reasons)}."
    if cohort.mode != "tuned":
        everyone = _size(cohort.held_out, cohort, settings.min_cell)
        clustered = ", with errors clustered by family" * bool(settings.family)
        yield f"The whole cohort{everyone} was used for the test{clustered}."
        return
    how = (
        "by a list"
        if settings.tuning.ids
        else f"at random ({settings.tuning.fraction:.0%} to tuning)"
    )
    tuning, held_out = (
        _size(study, cohort, settings.min_cell) for study in (cohort.tuning, cohort.held_out)
    )
    yield f"People were divided {how} into a tuning set{tuning} and a held-out set{held_out}."
    if settings.family:
        yield "Relatives were kept in one set and in one fold, and errors were clustered by family."


def _size(study: Study, cohort: Cohort, min_cell: int) -> str:
    rules, response = strictest(min_cell), cohort.outcome.resolve(study.samples)
    cases = f" ({rules.count(response.case.sum())} cases)" if response.has_cases else ""
    return f" of {rules.count(len(study))} people{cases}"


def _tuning(settings: TraitSettings, cohort: Cohort, tuned: Tuned) -> Iterator[str]:
    yield (
        f"Each score was standardised and added in turn to {_base_model(tuned.covariates)}, by "
        f"{_MODELS[tuned.kind]}."
    )
    dropped = cohort.diagnostics["code"].isin(["score_missing", "score_constant"]).sum()
    if dropped:
        yield (
            f"We had dropped {counted(dropped, 'further score')} as nearly constant, or "
            f"missing for over {settings.max_missing * 100:g}% of the tuning set."
        )
    codes = set(cohort.diagnostics["code"])
    if "score_leaks" in codes:
        yield "Columns that reproduced the outcome were set aside."
    if "scores_filled" in codes:
        yield "Scattered missing or outlying scores were replaced by the tuning set's mean."
    yield (
        f"Models were compared in the tuning set by {tuned.folds}-fold cross-validation"
        f"{', stratified by outcome' * (tuned.kind != 'continuous')}"
        f"{f', repeated {tuned.repeats} times' * (tuned.repeats > 1)} (seed {tuned.seed})."
    )
    if tuned.tried > len(tuned.scores):
        yield (
            f"Only {len(tuned.scores):,} scores were cross-validated: those with the strongest "
            "score tests, and each method's strongest. Inference allowed for all that were tried."
        )
    if ENSEMBLE in set(tuned.catalogue["model"]):
        yield (
            "An ensemble of the scores was fitted within each training set too, with weights that "
            "are posterior means under an empirical Bayes mixture of zero and normal priors."
        )


def _further_checks(
    settings: TraitSettings, cohort: Cohort, horizon: str, model: RiskModel | None
) -> Iterator[str]:
    if model and model.ancestry_terms:
        yield f"Effects are per SD of the score's residual on {plain_list(model.ancestry_terms)}."
    if model and model.modifiers and model.modifiers.terms:
        columns = plain_list(dict.fromkeys(term.column for term in model.modifiers.terms))
        yield f"For absolute risks, the score's effect was allowed to change with {columns}."
    if model and model.sampling == "case_control":
        yield (
            f"Cases were oversampled, so risks were moved to a prevalence of {model.prevalence:g}, "
            "at which calibration, Brier score and decision curves were assessed."
            if model.prevalence
            else "Cases were oversampled, so relative odds are given in place of absolute risks."
        )
    elif cohort.kind == "time_to_event":
        yield (
            f"Absolute risk within {horizon} was assessed by "
            "calibration, time-dependent AUC, Brier score and decision curves, weighted by the "
            "inverse probability of censoring"
            f"{', from a Cox model on the covariates' * bool(cohort.covariates)}."
        )
    elif cohort.kind == "binary":
        yield "Predicted risks were assessed by calibration, Brier score and decision curves."
    groups = dict.fromkeys(filter(None, [*settings.strata, settings.ancestry]))
    if groups:
        yield f"Held-out results were also computed by {plain_list(groups)}."
    if cohort.components and cohort.mode == "tuned":
        yield (
            "In a further analysis the score's mean and variance were adjusted for "
            f"{plain_list(cohort.components)}, by regressions fitted in the tuning set."
        )
