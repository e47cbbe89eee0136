"""A trait's cohort, read from the user's files once and then kept in ``private/``."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from polygenius_lib import inputs
from polygenius_lib.inputs.score_store import ScoreStore, changed_in_use
from polygenius_lib.models.analysis import Analysis
from polygenius_lib.models.cross_fitting import FOLDS
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.pipeline.storage import cache
from polygenius_lib.pipeline.storage.fingerprints import computing_key
from polygenius_lib.pipeline.storage.folders import Folder
from polygenius_lib.pipeline.storage.workspace import COHORT_TABLE, PREDICTIONS, TraitFolders
from polygenius_lib.study.cohort import Cohort


def prepare(trait: TraitFolders, reader: inputs.Reader | None = None) -> Path:
    """The file of the trait's cohort, made if need be. The caller holds the trait's lock."""
    path = trait.cohort_file()
    if trait.has_cohort():
        return path
    used: list[str] = []
    cohort = inputs.load_cohort(trait.settings, reader, _score_store(trait, used))
    plan = trait.settings.tuning.model_dump(include={"folds", "repeats", "seed"})
    analysis = Analysis(cohort.outcome, family=trait.settings.family, **plan)
    table = _people_table(cohort, analysis)
    require_unchanged(path == trait.cohort_file())

    people = cache.content_key(computing_key(), cohort.tuning, cohort.held_out)
    if people != trait.recall().get("people"):
        shutil.rmtree(trait.cache, ignore_errors=True)
    for unused in [*trait.cache.glob("cohort-*"), *trait.cache.glob(".*.partial")]:
        unused.unlink()
    Folder(trait.private).clear()
    read = list(trait.inputs().values())
    trait.remember(people=people, inputs=read, folds=_plan(analysis), stores=used, cohort=path.name)
    Folder(trait.private).write(COHORT_TABLE, table.to_parquet(index=False))
    cache.store(cohort, path)
    return path


def record_folds(trait: TraitFolders, cohort: Cohort, analysis: Analysis) -> None:
    """Make the folds in the table of people those of the analysis that was run."""
    if trait.recall().get("folds") != _plan(analysis):
        table = _people_table(cohort, analysis)
        Folder(trait.private).write(COHORT_TABLE, table.to_parquet(index=False))
        trait.remember(folds=_plan(analysis))


def record_predictions(trait: TraitFolders, cohort: Cohort, model: object) -> None:
    """Save each person's score and risk by the recommended model, beside the table of people."""
    trait.remember(has_predictions=False)
    if isinstance(model, RiskModel) and model.scores:
        table = _predictions(cohort, model)
        Folder(trait.private).write(PREDICTIONS, table.to_parquet(index=False))
        trait.remember(has_predictions=True)


def _predictions(cohort: Cohort, model: RiskModel) -> pd.DataFrame:
    gives_risks = model.has_absolute_risk and KINDS[model.kind].own.name in model.equations
    tables = []
    for name, people in (("tuning", cohort.tuning), ("held_out", cohort.held_out)):
        if len(people):
            columns = {"id": people.samples.index, "set": name, "predictor": model.name}
            columns["score"] = model.adjusted_score(people)
            columns["risk" if gives_risks else "prediction"] = (
                model.risk if gives_risks else model.predict
            )(people).to_numpy()
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def require_unchanged(unchanged: bool) -> None:
    if not unchanged:
        raise changed_in_use()


def _score_store(trait: TraitFolders, used: list[str]) -> ScoreStore:
    workspace = trait.workspace

    @contextmanager
    def using(name: str) -> Iterator[None]:
        used.append(name)
        with workspace.store_lock(name):
            # An earlier cohort's stores lose their claim here, so that cohort is forgotten too.
            trait.remember(stores=used, stores_from=sorted(trait.store_inputs()), cohort=None)
            yield

    return ScoreStore(workspace.stores, workspace.checksum, computing_key(), using)


def _plan(analysis: Analysis) -> str:
    return repr(
        (analysis.outcome, analysis.folds, analysis.repeats, analysis.seed, analysis.family)
    )


def _people_table(cohort: Cohort, analysis: Analysis) -> pd.DataFrame:
    """One row per person: their set, outcome, covariates and fold in each repeat."""
    folds = pd.DataFrame()
    if cohort.mode != "external":
        plan = analysis if cohort.mode == "tuned" else replace(analysis, folds=FOLDS, repeats=1)
        folds = plan.folds_of(cohort.learners)
    outcome = ["time", "status"] if cohort.kind == "time_to_event" else ["outcome"]
    sides = {"tuning": cohort.tuning.samples, "held_out": cohort.held_out.samples}
    everyone = pd.concat(
        each[[*outcome, *cohort.covariates]] for each in sides.values() if len(each)
    )
    sets = pd.Series(list(sides)).repeat([len(each) for each in sides.values()]).to_numpy()
    # Joined by position, since matching a biobank's ids takes longer than all the rest.
    table = pd.DataFrame({"id": everyone.index, "set": sets})
    table = table.join(everyone.reset_index(drop=True), rsuffix="_covariate")
    folds = folds.reindex(cohort.learners.samples.index).reset_index(drop=True)
    return table.join(folds.astype("Int16"), lsuffix="_covariate")
