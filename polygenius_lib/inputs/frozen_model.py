"""A trait that validates a model from another cohort: the file says which columns are read."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.clinical_risk import no_horizon
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.models.external import require_covariates, require_scores, transfer
from polygenius_lib.models.holding import at_their_mean, held_names
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.settings.analysis import FrozenModel
from polygenius_lib.settings.schema import TraitSettings
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.outcomes import Surv
from polygenius_lib.study.roles import is_component


class Frozen:
    """The model that a trait names, and what it needs of this cohort."""

    def __init__(self, given: FrozenModel) -> None:
        self._given, self._saved = given, RiskModel.load(given.file)
        with self._naming_the_file():
            if not self._saved.scores:
                raise PolyGeniusError(
                    "The model has no score to test. Give the model.json of a run.", "bad settings"
                )
            held = held_names(self._saved, given.at_mean)
        self._model = at_their_mean(self._saved, held)
        self._parts = [self._model]
        if self._saved.base:
            self._parts.append(at_their_mean(self._saved.base, held))
        self.scores = [term.column for term in self._model.scores]
        self.columns = [*dict.fromkeys(c for part in self._parts for c in part.encoding.columns)]
        terms = [term for part in self._parts for term in part.covariates]
        self._risks = [factor.column for term in terms for factor in term.factors if factor.link]

    def settings(self, trait: TraitSettings) -> TraitSettings:
        """The trait with the model's covariates, whatever the study file gives to other traits."""
        changes = {
            "covariates": [name for name in self.columns if name not in self._risks[:1]],
            "categorical": [*trait.categorical, *(c for part in self._parts for c in part.levels)],
            "clinical_risk": self._risks[0] if self._risks else trait.clinical_risk,
            "splines": [],
        }
        return trait.model_copy(update=changes)

    def require_columns(self, people: Participants) -> None:
        with self._naming_the_file():
            require_covariates(self.columns, [c for c in self.columns if people.names.find(c)])

    def require_scores(self, names: Iterable[str]) -> None:
        with self._naming_the_file():
            require_scores(self._model, list(names))

    def try_on(self, cohort: Cohort, trait: TraitSettings) -> list[str]:
        """Raise unless the model can be tested here. Gives what a reader must be told."""
        with self._naming_the_file():
            transfer(
                self._saved,
                cohort.held_out,
                cohort.outcome,
                at_mean=self._given.at_mean,
                horizon=trait.horizon,
                times=trait.horizons,
            )
            if trait.clinical_risk and isinstance(cohort.outcome, Surv):
                self._require_time_of_risk(trait, cohort.outcome.unit)
        return list(self._notes(trait))

    def _require_time_of_risk(self, trait: TraitSettings, unit: str) -> None:
        """A clinical risk is judged at the horizon, so that must be the time that it is for."""
        theirs = self._saved.in_unit(unit).horizon or 0
        if not self._risks and not trait.horizon:
            raise no_horizon(str(trait.clinical_risk))
        if self._risks and trait.horizon and not math.isclose(trait.horizon, theirs, rel_tol=0.01):
            raise PolyGeniusError(
                f"The model's clinical risk {trait.clinical_risk!r} is a risk by {theirs:g} "
                f"{unit}. Remove `horizon`, and list other times under `horizons`.",
                "unsuitable horizon",
            )

    def _notes(self, trait: TraitSettings) -> Iterator[str]:
        if components := [name for name in self.columns if is_component(name)]:
            yield (
                f"The model's principal components ({', '.join(components)}) were taken to be this "
                "cohort's columns of those names. That is right only if both cohorts were "
                "projected on the same axes; if not, list them under `model.at_mean`."
            )
        is_lost = self._saved.ancestry_terms and not self._model.ancestry_terms
        if is_lost and not (trait.adjust_for or trait.ancestry):
            yield (
                "The model's score had been adjusted for ancestry, and here it is not. That is "
                "right only if this cohort is of one ancestry; if not, give `adjust_for` or "
                "`ancestry`."
            )

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except PolyGeniusError as error:
            raise PolyGeniusError(f"{self._given.file}: {error}", error.kind) from error
