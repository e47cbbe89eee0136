"""What a notebook sees: its trait, and what earlier pages have handed on."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from filelock import FileLock
from IPython import get_ipython
from IPython.utils.capture import capture_output
from matplotlib.axes import Axes

from polygenius_lib import memo
from polygenius_lib.errors import require_known
from polygenius_lib.models.analysis import Analysis
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.pipeline.book import pages
from polygenius_lib.pipeline.book.generated_pages import departures
from polygenius_lib.pipeline.notebook import conditions, parameters
from polygenius_lib.pipeline.notebook.context import RunContext
from polygenius_lib.pipeline.notebook.page import Page
from polygenius_lib.pipeline.notebook.steps import Steps
from polygenius_lib.pipeline.running.demo import demo_workspace
from polygenius_lib.pipeline.storage import cache, cohorts, sources, tsv
from polygenius_lib.pipeline.storage.cache import Arguments, Result
from polygenius_lib.pipeline.storage.fingerprints import key_of, library_key
from polygenius_lib.pipeline.storage.workspace import OVERVIEW, Overrides, TraitFolders, Workspace
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.tuning import Tuned
from polygenius_lib.visualize import style

BY_HAND = "by_hand"
# The pages of a run get copies of one cohort, which share the work of hashing its ids.
_load_once = lru_cache(maxsize=1)(cache.load)


def open_trait(
    study: str | Path | None = None,
    trait: str | None = None,
    out: str | Path | None = None,
    overrides: str | Overrides | None = None,
) -> "TraitRun":
    """Open one trait of a study, for a notebook.

    In ``polygenius run`` it is the trait that is being run, whatever the arguments. By hand, a
    notebook shares the run's cache and saves under ``private/TRAIT/by_hand/``.

    Parameters
    ----------
    study
        The ``study.yml``. Without it, the one above a folder ``notebooks``, or else the demo.
    trait
        Its name in that file. Without it, the first.
    out
        The output folder. Without it, ``polygenius-out`` beside the study file.
    overrides
        Changes to the settings, as for ``--set``: ``["tuning.repeats=2"]``, or a dict.
    """
    workspace, context = _workspace(study, out, overrides), RunContext.current
    name = context.trait if context else trait
    return TraitRun(
        workspace.trait(workspace.settings.traits[0] if name in (None, "") else str(name))
    )


def open_overview(
    study: str | Path | None = None,
    out: str | Path | None = None,
    overrides: str | Overrides | None = None,
) -> "Overview":
    """Open the results that ``polygenius run`` has written. The demo's are made if need be.

    The parameters are those of :func:`open_trait`.
    """
    workspace = _workspace(study, out, overrides)
    if RunContext.current is None and not (study or _study_above()):
        from polygenius_lib.pipeline.running.runner import run

        run(workspace, book=False)
    return Overview(workspace)


class _WorkspacePage(Page):
    def __init__(self, workspace: Workspace, folder_name: str, min_cell: int) -> None:
        context = RunContext.current
        by_hand = workspace.private / folder_name / BY_HAND
        folder, links = by_hand, f"{os.path.relpath(by_hand / 'results')}/"
        if context:
            folder, links = context.scratch, f"{pages.RESULTS_LINK}{folder_name}/"
        else:
            workspace.make_private()
        super().__init__(
            results=folder / "results",
            exact=folder / "exact",
            links=links,
            min_cell=min_cell,
            simulated=workspace.settings.simulated,
        )


class TraitRun(_WorkspacePage):
    """One trait: its ``name``, its ``settings``, its cohort, and the steps of its analysis."""

    _underway: ClassVar[list[str]] = []  # earlier pages that are being run for a later one

    def __init__(self, trait: TraitFolders) -> None:
        super().__init__(trait.workspace, trait.folder_name, trait.settings.min_cell)
        self.name, self.settings = trait.name, trait.settings
        self._trait = trait
        self._analysis: Analysis | None = None
        self._fitted_horizon: float | None = None
        context, self._pages = RunContext.current, trait.sources()
        if context is None:
            trait.workspace.forget_outdated_people()
            self._pages |= _pages_beside(self._pages, trait.workspace)
            print(f"Opened {self!r} by hand. Results go to {os.path.relpath(self._results)}")
        self._steps = Steps(
            context.scratch / "steps" if context else trait.steps,
            self._pages,
            key_of(trait.cohort_key(), library_key()),
            by_hand=context is None and not self._underway,
        )
        memo.keep_with(self.cached)

    def __repr__(self) -> str:
        return f"{self.name!r} of {self._trait.workspace.settings.title!r}"

    def cohort(self) -> Cohort:
        """Who is analysed, already split. The input files are read only if they have changed."""
        return self._people

    @property
    def kind(self) -> str:
        """``"time_to_event"``, ``"binary"`` or ``"continuous"``, as the analysis states it."""
        return self._cohort().kind

    def hand_on(self, **results: object) -> None:
        """Keep results for later pages to :meth:`load`, as in ``run.hand_on(tuned=tuned)``."""
        for name, value in results.items():
            self._steps.save(name, self._noted(value))

    def load(self, *names: str) -> Any:
        """What earlier pages have handed on: one result, or a tuple of several.

        By hand, the page that makes one is run first if its result is missing or stale.
        """
        self.cohort()  # which, if the people have changed, deletes all that rests on them
        results = []
        for name in names:
            if RunContext.current is None:
                self._renew(name)
            results.append(self._noted(self._steps.load(name)))
        return results[0] if len(names) == 1 else tuple(results)

    def cached(self, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        """``function``, computed only once for the same data, arguments and library."""
        return cache.cached(function, self._trait.cache)

    def diagnostics(self, page: str, *remarks: pd.DataFrame) -> None:
        """Show a page's diagnostics, folded, and keep them among all in ``diagnostics.tsv``."""
        table = pd.concat(remarks, ignore_index=True).drop_duplicates()
        saved, own = self._exact / "diagnostics.tsv", table.assign(page=page)
        with FileLock(self._exact.parent / "diagnostics.lock"):  # pages may run side by side
            others = tsv.decode(saved.read_bytes()) if saved.exists() else own
            rows = [*others[others["page"] != page].to_dict("records"), *own.to_dict("records")]
            rows.sort(key=lambda row: row["page"])  # so that running one page again changes nothing
            every = pd.DataFrame(rows, columns=own.columns).astype({"people": "Int64"})
            self.save_table(saved.stem, every.fillna(dict.fromkeys(own.columns.drop("people"), "")))
        if len(table):
            filled = [
                name
                for name in ("model", "stratum", "message", "people")
                if table[name].dropna().astype(bool).any()
            ]
            self.table(
                table, columns=filled, rows=40, folded=f"Dropped, failed or corrected: {len(table)}"
            )
            self.link(saved.name)

    def figure(self, ax: Axes, name: str) -> None:
        """As :meth:`Page.figure`, under the trait's name, since a saved figure travels alone."""
        style.headed(ax, self.name)
        super().figure(ax, name)

    def only_if(self, applies: object, otherwise: str) -> None:
        """Unless it applies, end the notebook here, without an error. The book leaves it out."""
        if not applies:
            print(otherwise)
            warnings.filterwarnings("ignore", "To exit")  # IPython's advice on leaving a terminal
            sys.exit(0)

    def only_with_tuning(self) -> None:
        """:meth:`only_if` some people tune."""
        self.only_if(self.settings.mode == "tuned", "This page is for traits that are tuned.")

    def only_for(self, *kinds: str) -> None:
        """:meth:`only_if` the trait is of one of these kinds."""
        why = f"This page is for {' and '.join(kinds)} traits, and this one is {self.kind}."
        self.only_if(self.kind in map(pages.kind_named, kinds), why.replace("_", "-"))

    @cached_property
    def _people(self) -> Cohort:
        if RunContext.current:
            return deepcopy(_load_once(cohorts.prepare(self._trait)))
        with self._trait.lock():
            return cache.load(cohorts.prepare(self._trait))

    def _cohort(self) -> Cohort:
        return self._people if self._analysis is None else self._analysis.of(self._people)

    def _horizon(self) -> float | None:
        return self._fitted_horizon or (self._analysis or self.settings).horizon

    def _noted(self, value: Any) -> Any:
        if isinstance(value, Analysis):
            self._analysis = value
        elif isinstance(value, RiskModel | Tuned):
            self._fitted_horizon = value.horizon
        return value

    def _renew(self, name: str) -> None:
        step = self._steps.fresh(name)
        if step and step.by_hand and not self._underway:
            print(f"`{name}` is as you last made it by hand.")
        for page in self._steps.producers(name):
            if self._steps.fresh(name) is None and page not in self._underway:
                print(f"Running {page} first, for `{name}`.")
                self._run_quietly(page)

    def _run_quietly(self, page: str) -> None:
        """Run a page's code here, with variables of its own and nothing shown."""
        shell, names = get_ipython(), dict[str, Any]()
        self._underway.append(page)
        try:
            with (
                capture_output() if shell else redirect_stdout(io.StringIO()),
                suppress(SystemExit),
            ):
                for cell in pages.code_of(
                    self._pages[page], self._trait.workspace.parameters(self.name)
                ):
                    if conditions.applies(cell, names):
                        code = conditions.without_condition(cell)
                        exec(
                            compile(shell.transform_cell(code) if shell else code, page, "exec"),
                            names,
                        )
        finally:
            self._underway.pop()


class Overview(_WorkspacePage):
    """All traits. ``traits`` have current results; ``failures`` says why each other has none.

    ``departures`` has a sentence for each trait that was not run just as the study file says.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.settings = workspace.settings
        self._traits = {name: workspace.trait(name) for name in self.settings.traits}
        problems = {name: trait.problem() for name, trait in self._traits.items()}
        self.traits = [name for name, problem in problems.items() if problem is None]
        self.failures = {name: problem for name, problem in problems.items() if problem}
        told = {name: departures(self._traits[name]) for name in self.traits}
        self.departures = {name: sentence for name, sentence in told.items() if sentence}
        strictest = max(trait.settings.min_cell for trait in self._traits.values())
        super().__init__(workspace, OVERVIEW, strictest)

    def __repr__(self) -> str:
        return f"The overview of {len(self._traits)} traits"

    def read(self, trait: str, name: str) -> pd.DataFrame | None:
        """A trait's saved table, or None if it has no current one of that name."""
        require_known([trait], self._traits, "trait")
        results = self._traits[trait].results
        if trait not in self.traits or f"{name}.tsv" not in results.files:
            return None
        return tsv.decode((results.path / f"{name}.tsv").read_bytes())

    def gather(self, name: str) -> pd.DataFrame:
        """Every trait's saved table of that name, one under another, with a column ``trait``."""
        found = {trait: self.read(trait, name) for trait in self.traits}
        rows = [
            {"trait": trait, **row}
            for trait, table in found.items()
            if table is not None
            for row in table.to_dict("records")
        ]
        return pd.DataFrame(rows)

    def chapter(self, trait: str) -> str:
        """Where a link from the overview finds the trait's chapter."""
        return f"../{self._traits[trait].folder_name}/{sources.chapter_head()}"


def _workspace(
    study: str | Path | None, out: str | Path | None, overrides: str | Overrides | None
) -> Workspace:
    if shell := get_ipython():
        conditions.obey_conditions(shell)
    if RunContext.current:
        return RunContext.current.workspace
    parameters.require_spelt_right(shell.user_ns.get("In", []) if shell else [])
    changes = [overrides] if isinstance(overrides, str) and overrides else overrides or ()
    if not (study := study or _study_above()):
        return demo_workspace(out and str(out), changes)
    return Workspace(str(study), str(out or Path(study).parent / "polygenius-out"), changes)


def _pages_beside(names: Iterable[str], workspace: Workspace) -> dict[str, sources.Source]:
    """The notebooks in the current folder, unless they are a run's copies for some one trait."""
    if Path.cwd().is_relative_to(workspace.out / "notebooks"):
        return {}
    return {
        name: sources.read(Path(name), sources.EDITED) for name in names if Path(name).is_file()
    }


def _study_above() -> Path | None:
    """The study whose own pages are in the current folder, if that is so."""
    study = Path.cwd().parent / sources.STUDY_FILE
    return study if Path.cwd().name == sources.OWN_PAGES and study.is_file() else None
