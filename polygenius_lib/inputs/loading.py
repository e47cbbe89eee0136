"""From a trait's settings to its cohort."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.age_at_entry import with_age_at_entry
from polygenius_lib.inputs.clinical_risk import with_clinical_risk
from polygenius_lib.inputs.frozen_model import Frozen
from polygenius_lib.inputs.id_lists import listed_in
from polygenius_lib.inputs.losses import explaining_losses, require_recorded_for_both
from polygenius_lib.inputs.participants import Participants, open_participants
from polygenius_lib.inputs.reader import Files, Reader
from polygenius_lib.inputs.responses import Observed, from_diagnoses, from_outcome
from polygenius_lib.inputs.samples import meeting, read_samples
from polygenius_lib.inputs.score_store import ScoreStore
from polygenius_lib.inputs.scores import line_up, open_scores
from polygenius_lib.models.cross_fitting import FOLDS
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.splines import require_splinable
from polygenius_lib.settings.base import expand
from polygenius_lib.settings.schema import TraitSettings
from polygenius_lib.stats.response import Kind, Response
from polygenius_lib.stats.survival import choose_horizon
from polygenius_lib.study.cohort import Cohort, Flow, divide, with_relatives
from polygenius_lib.study.leaks import LeakDetector
from polygenius_lib.study.levels import require_mixed_levels
from polygenius_lib.study.outcomes import Outcome, Surv, outcome, surv
from polygenius_lib.study.roles import with_ancestry
from polygenius_lib.study.sampling import Sampling, sampling_of
from polygenius_lib.study.splits import CASES_PER_FOLD, is_tuning, require_enough, unit_hashes


def load_cohort(
    trait: TraitSettings, reader: Reader | None = None, store: ScoreStore | None = None
) -> Cohort:
    """Read a trait's files, apply the cohort's rules and split its people. Nothing is fitted.

    Parameters
    ----------
    trait
        From ``load_settings(path).trait(name)``.
    reader
        Shared between traits, it has each participant file and table of records read once.
    store
        Keeps the scores on disk, for other traits to share. Without one they are held in memory.

    Raises
    ------
    PolyGeniusError
        With a line for every problem that was found.
    """
    files = Files(trait, reader)
    cohort = try_cohort(trait, files, store)
    files.stop_on_problems()
    assert cohort is not None
    return cohort


def try_cohort(
    trait: TraitSettings, files: Files, store: ScoreStore | None = None
) -> Cohort | None:
    """The cohort, or None with every problem that could be found in ``files``."""
    frozen = None
    if trait.model:
        with files.carrying_on():
            frozen = Frozen(trait.model)
            trait = frozen.settings(trait)
    people = open_participants(trait, files)
    if people is None:
        _look_at_the_rest(trait, files)
        return None
    if frozen:
        with files.carrying_on():
            frozen.require_columns(people)
    if trait.model and files.problems:
        return None
    samples = read_samples(people)
    withdrawn = people.roster.marked_withdrawn | _listed(people, trait.withdrawn, "withdrawn")
    flow = Flow(len(people.roster))
    flow.leave_out("withdrew", withdrawn)
    if trait.exclude:
        flow.leave_out("on a list to exclude", _listed(people, trait.exclude, "exclude"))
    if trait.include:
        with files.carrying_on():
            flow.leave_out(
                "not meeting the condition to be included", ~meeting(people, trait.include)
            )
    tunes = _who_tunes(people, samples.frame) if trait.mode == "tuned" else None
    # Whatever is learnt from the data, such as how a column is coded, is learnt from these.
    learns = np.ones(len(people.roster), dtype=bool) if tunes is None else tunes

    observed = scores = None
    with files.carrying_on():
        observed = (
            from_outcome(people, learns, flow.stays)
            if trait.outcome
            else from_diagnoses(people, withdrawn)
        )
    if observed:
        with files.carrying_on():
            criterion = _criterion(trait, observed.response.kind, files)
    with files.carrying_on():
        parts, roster = open_scores(files, people.columns_used), people.roster
        if not (store and files.problems):  # an unread list of withdrawals must store nobody
            scores = (store.line_up if store else line_up)(files, parts, roster, withdrawn)
            methods = scores.methods(files)
    if files.problems or observed is None or scores is None:
        return None

    flow.leave_out("absent from the scores", ~scores.present)
    frame, covariates, ancestry_terms = with_ancestry(
        samples.frame, samples.covariates, samples.components, trait.ancestry
    )
    with files.carrying_on():
        candidates = _scores_to_test(trait, scores.values, frozen)
    if trait.clinical_risk:
        with files.carrying_on():
            judged = flow.stays & learns
            frame, covariates = with_clinical_risk(
                people, frame, covariates, observed.response, judged
            )
    if files.problems:
        return None
    lacking = frame[covariates].isna()
    files.lacking = {
        name: int(count) for name in lacking if (count := (lacking[name] & flow.stays).sum())
    }
    before = flow.stays
    flow.leave_out("lacking a covariate", lacking.any(axis="columns"))
    for reason, who in observed.left_out.items():
        flow.leave_out(reason, who)
    with files.carrying_on(), explaining_losses(flow, files):
        require_recorded_for_both(lacking, observed.response, before)
        flow.require_someone(learns, "study" if tunes is None else "tuning set")
        judged = flow.stays & learns
        frame, age = with_age_at_entry(people, frame, observed.response, observed.unit, flow.stays)
        sampling = _sampling(trait, observed.response[judged])
        reading, frame = _with_response(frame, observed, sampling)
        leaks = LeakDetector(frame, covariates, observed.response, judged)
        halves = divide(frame, candidates, methods, tunes, flow, trait.max_missing, leaks)
        learners = observed.response[flow.stays & learns]
        if tunes is None:
            _require_enough_untuned(learners)
        else:
            require_enough(learners, trait.tuning.folds)
        side = halves.held_out if tunes is None else halves.tuning
        require_mixed_levels(side.samples, covariates, learners)
        if trait.splines != "auto":
            require_splinable(frame, covariates, trait.splines)
        if observed.response.time is not None:
            for horizon in filter(None, [trait.horizon, *trait.horizons]):
                choose_horizon(learners, horizon)
        cohort = Cohort(
            trait=trait.name,
            kind=observed.response.kind,
            tuning=halves.tuning,
            held_out=halves.held_out,
            outcome=reading,
            covariates=covariates,
            components=samples.components,
            criterion=criterion,
            flow=flow.table(tunes),
            sources=observed.sources,
            diagnostics=diagnostics_table([*files.diagnostics, *halves.diagnostics]),
            notes=files.notes,
            ancestry_terms=ancestry_terms,
            lacking=files.lacking,
            mode=trait.mode,
            age_at_entry=age,
            clinical_risk=trait.clinical_risk,
        )
        if frozen:
            cohort.notes.extend(frozen.try_on(cohort, trait))
        return cohort
    return None


def _scores_to_test(
    trait: TraitSettings, scores: Mapping[str, np.ndarray], frozen: Frozen | None
) -> Mapping[str, np.ndarray]:
    if frozen:
        frozen.require_scores(scores)
        return {name: scores[name] for name in frozen.scores}
    if trait.mode == "cross_fitted" and len(scores) > 1:
        raise PolyGeniusError(
            f"`tuning.fraction: 0` is for one score, and {trait.name!r} has {len(scores):,}: with "
            "nobody to tune, none can be chosen. Name one, as in `scores: {file: …, columns: "
            f"[{next(iter(scores))}]}}`, or let some people tune.",
            "bad settings",
        )
    return scores


def _require_enough_untuned(response: Response) -> None:
    cases, fewest = int(response.case.sum()), CASES_PER_FOLD * FOLDS
    counts = {"cases": cases, "controls": len(response) - cases} if response.has_cases else {}
    for who, count in (counts or {"people": len(response)}).items():
        if count < fewest:
            raise PolyGeniusError(
                f"The study has {count} {who}, and testing a score needs at least {fewest}. Widen "
                "the trait's definition.",
                f"too few {who}",
            )


def _listed(people: Participants, paths: Iterable[Path], role: str) -> np.ndarray:
    listed = np.zeros(len(people.roster), dtype=bool)
    for path in (each for pattern in paths for each in expand(pattern)):
        with people.files.carrying_on():
            listed |= listed_in(people, path, role)
    return listed


def _who_tunes(people: Participants, samples: pd.DataFrame) -> np.ndarray:
    """Decided from ids and families alone, before any outcome or score is read."""
    trait, tuning = people.trait, people.trait.tuning
    family = trait.family if trait.family in samples else None
    if tuning.ids is None:
        key = (people.roster, tuple(samples[family].fillna("")) if family else None)
        units = people.files.reader.once(key, lambda: unit_hashes(samples, family))
        return is_tuning(units, tuning.fraction, tuning.seed)
    listed = _listed(people, [tuning.ids], "tuning ids")
    tunes = with_relatives(listed, samples[family]) if family else listed
    if moved := int((tunes & ~listed).sum()):
        message = "Relatives of the listed people were put in the tuning set with them."
        remark = Diagnostic("relatives_tune", message, analysis="cohort", people=moved)
        people.files.diagnostics.append(remark)
    return tunes


def _criterion(trait: TraitSettings, kind: Kind, files: Files) -> str:
    given = trait.tuning.criterion
    own = KINDS[kind]
    is_for_others = given not in own.criteria and any(given in k.criteria for k in KINDS.values())
    if trait.criterion_is_shared and is_for_others:
        default = own.criterion(None)
        files.note(f"A {own.label} trait has no {given}, so {default} picks this trait's score.")
        return default
    try:
        return own.criterion(given)
    except PolyGeniusError as error:
        raise PolyGeniusError(f"tuning.criterion: {error}", error.kind) from error


def _sampling(trait: TraitSettings, tuning: Response) -> Sampling | None:
    if trait.sampling == "case_control" and tuning.time is not None:
        raise PolyGeniusError(
            "`sampling: case_control` needs a binary trait: times give no absolute risk when cases "
            "were oversampled. Add `cases: ever`, or set this trait's `sampling: cohort`.",
            "bad settings",
        )
    is_column = trait.outcome is not None and trait.outcome.column is not None
    return sampling_of(tuning, trait.sampling, is_column) if tuning.kind == "binary" else None


def _with_response(
    samples: pd.DataFrame, observed: Observed, sampling: Sampling | None
) -> tuple[Outcome | Surv, pd.DataFrame]:
    """The response as the samples' first columns, and the outcome that reads them."""
    response = observed.response
    values = response.values
    if response.has_cases:
        values = np.nan_to_num(values).astype(int)  # whoever lacks one has been left out
    reading: Outcome | Surv
    if response.kind == "time_to_event":
        reading = surv("time", "status", unit=observed.unit)
        columns = {"time": response.time, "status": values}
    else:
        reading = outcome(
            "outcome", type=response.kind, prevalence=response.prevalence, sampling=sampling
        )
        columns = {"outcome": values}
    return reading, samples.assign(**columns)[[*columns, *samples.columns]]


def _look_at_the_rest(trait: TraitSettings, files: Files) -> None:
    """Without participants nothing can be matched, but other files' headers can be checked."""
    open_scores(files)
    for source in trait.diagnoses:
        with files.carrying_on():
            if source.file:
                files.tables(source, "diagnoses")
    for role, paths in (("withdrawn", trait.withdrawn), ("exclude", trait.exclude)):
        for path in (each for pattern in paths for each in expand(pattern)):
            with files.carrying_on():
                files.id_list(path, role)
