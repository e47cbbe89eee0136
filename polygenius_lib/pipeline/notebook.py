"""What a notebook sees: its trait, the cache, and the only ways to save and show a result."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, display
from matplotlib.axes import Axes

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.pipeline import cache, cohorts, pages, sharing, tsv
from polygenius_lib.pipeline.cache import Arguments, Result
from polygenius_lib.pipeline.demo import demo_workspace
from polygenius_lib.pipeline.display import show_downloads, show_figure
from polygenius_lib.pipeline.fingerprints import versions
from polygenius_lib.pipeline.folders import Folder
from polygenius_lib.pipeline.workspace import OVERVIEW, STAGING, Overrides, Trait, Workspace
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.strata import strata_of
from polygenius_lib.visualize import tables


def open_trait(
    study: str | Path | None = None,
    trait: str | None = None,
    out: str | Path | None = None,
    overrides: str | Overrides | None = None,
) -> "TraitRun":
    """Open one trait of a study, for a notebook.

    Parameters
    ----------
    study
        The ``study.yml``. Without it, the simulated demo.
    trait
        Its name in that file. Without it, the first.
    out
        The output folder. Without it, ``polygenius-out`` beside the study file.
    overrides
        Changes to the settings, as for ``--set``: ``["tuning.repeats=2"]``, or a dict.
    """
    workspace = _workspace(study, out, overrides)
    name = workspace.settings.traits[0] if trait in (None, "") else str(trait)
    return TraitRun(workspace.trait(name))


def open_overview(
    study: str | Path | None = None,
    out: str | Path | None = None,
    overrides: str | Overrides | None = None,
) -> "Overview":
    """Open the results of all traits, first running any that are missing or out of date.

    The parameters are those of :func:`open_trait`.
    """
    workspace = _workspace(study, out, overrides)
    if STAGING not in os.environ:
        from polygenius_lib.pipeline.runner import run

        run(workspace, book=False)
    return Overview(workspace)


class Page:
    """Saves and shows results. Every table passes through :meth:`share` on its way."""

    def __init__(self, workspace: Workspace, folder_name: str, min_cell: int) -> None:
        self.min_cell = min_cell
        self.simulated: bool = workspace.settings.simulated
        self._folder_name = folder_name
        # In a run, files gather aside and the runner holds the lock; alone, they go straight out.
        staging = os.environ.get(STAGING)
        self._results = Folder(Path(staging or workspace.out / "results" / folder_name))
        self._lock = nullcontext() if staging else workspace.lock(folder_name)

    def share(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table without small counts, or anything that rests on one or gives one away."""
        return sharing.share(table, self.min_cell)

    def count(self, people: int) -> str:
        """A count for a sentence: ``"1,204"``, or ``"fewer than 5"``."""
        return sharing.count_text(people, self.min_cell)

    def versions(self) -> dict[str, str]:
        """The versions of PolyGenius, Python and the main libraries."""
        return dict(versions())

    def save_table(self, name: str, table: pd.DataFrame) -> None:
        """Write ``name.tsv`` among the results."""
        self._save(f"{name}.tsv", tsv.encode(self.share(table)))

    def table(self, table: pd.DataFrame, name: str | None = None, **options: Any) -> None:
        """Show a table, passing ``options`` to ``visualize.table``. With a name, save it too."""
        shared = self.share(table)
        display(tables.table(shared, **options))
        if shared.isin([sharing.HIDDEN]).any(axis=None):
            display(HTML(f'<p class="pg-note">{sharing.note(self.min_cell)}</p>'))
        if name is not None:
            self.save_table(name, table)
            self.link(f"{name}.tsv")

    def figure(self, ax: Axes, name: str) -> None:
        """Show the figure of ``ax`` with its description, and save it as PNG and PDF."""
        files = {f"figures/{name}.{form}": content for form, content in show_figure(ax).items()}
        for file, content in files.items():
            self._save(file, content)
        self.link(*files)

    def file(self, name: str, text: str) -> None:
        """Save ``text``, which must tell of no one person, and link to it."""
        self._save(name, text.encode())
        self.link(name)

    def link(self, *names: str) -> None:
        """Show download links to results that have been saved."""
        show_downloads(self._folder_name, names)

    def _save(self, name: str, content: bytes) -> None:
        if not (self._results.path / name).resolve().is_relative_to(self._results.path):
            raise PolyGeniusError(f"The result {name!r} would be outside the results folder.")
        with self._lock:
            self._results.write(name, content)


class TraitRun(Page):
    """One trait: its ``name``, its ``settings``, its cohort and its cache."""

    def __init__(self, trait: Trait) -> None:
        super().__init__(trait.workspace, trait.folder_name, trait.settings.min_cell)
        self.name = trait.name
        self.settings = trait.settings
        self._trait = trait

    def __repr__(self) -> str:
        return f"The run of {self.name!r}"

    def cohort(self) -> Cohort:
        """Who is analysed, already split. The input files are read only if they have changed."""
        if STAGING not in os.environ:
            self._trait.workspace.forget_outdated_people()
        with self._lock:
            return cache.load(cohorts.prepare(self._trait))

    def cached(self, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        """``function``, computed only once for the same data, arguments and library."""
        return cache.cached(function, self._trait.cache)

    def diagnostics(self, page: str, *remarks: pd.DataFrame) -> None:
        """Show a page's diagnostics, folded, and keep them among all in ``diagnostics.tsv``."""
        table = pd.concat(remarks, ignore_index=True).drop_duplicates()
        table = table[~table["stratum"].isin(self._tiny_strata())]
        saved, own = self._results.path / "diagnostics.tsv", self.share(table).assign(page=page)
        others = tsv.decode(saved.read_bytes()) if saved.exists() else own
        rows = [*others[others["page"] != page].to_dict("records"), *own.to_dict("records")]
        rows.sort(key=lambda row: row["page"])  # so that running one page again changes nothing
        self._save(saved.name, tsv.encode(pd.DataFrame(rows, columns=own.columns, dtype=object)))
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

    def _tiny_strata(self) -> list[str]:
        """Of a few people, even "nobody is a case" or "sex is constant" says too much."""
        samples, ancestry = self.cohort().held_out.samples, self.settings.ancestry
        return [
            label
            for columns in (self.settings.strata, [ancestry] if ancestry else [])
            for label, members in strata_of(samples, columns).items()
            if members.sum() < self.min_cell
        ]

    def only_for(self, *kinds: str) -> None:
        """End the notebook here, without an error, unless the trait is of one of these kinds."""
        kind = self.cohort().kind
        if kind not in kinds:
            print(f"This page is for {' and '.join(kinds)} traits, and this one is {kind}.")
            sys.exit(0)


class Overview(Page):
    """All traits. ``traits`` have current results; ``failures`` says why each other has none."""

    def __init__(self, workspace: Workspace) -> None:
        self.settings = workspace.settings
        self._traits = {name: workspace.trait(name) for name in self.settings.traits}
        problems = {name: trait.problem() for name, trait in self._traits.items()}
        self.traits = [name for name, problem in problems.items() if problem is None]
        self.failures = {name: problem for name, problem in problems.items() if problem}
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
        return f"../{self._traits[trait].folder_name}/{pages.chapter_head()}"


def _workspace(
    study: str | Path | None, out: str | Path | None, overrides: str | Overrides | None
) -> Workspace:
    changes = [overrides] if isinstance(overrides, str) and overrides else overrides or ()
    if not study:
        return demo_workspace(out and str(out), changes)
    return Workspace(str(study), str(out or Path(study).parent / "polygenius-out"), changes)
