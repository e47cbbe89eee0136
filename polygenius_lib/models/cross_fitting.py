"""Predictions for everyone, each from a model that was fitted without them."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from polygenius_lib.models.analysis import Analysis
from polygenius_lib.models.families import FAMILIES, KINDS
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.study.splits import folds_of
from polygenius_lib.study.study import Study

FOLDS = 5


@dataclass(frozen=True, repr=False)
class CrossFitted(RiskModel):
    """The result of :func:`cross_fit`: a model of everyone, which predicts out of fold.

    Its coefficients and its file are those of ``whole``, which also predicts for new people.
    ``folds`` says who is in which, so only ``whole`` may be shared.
    """

    parts: list[RiskModel] = field(default_factory=list)
    folds: pd.Series = field(default_factory=pd.Series)

    @property
    def whole(self) -> RiskModel:
        return RiskModel(**_fields_of(self))

    def with_base(self, base: RiskModel) -> RiskModel:
        return self.whole.with_base(base.whole if isinstance(base, CrossFitted) else base)

    def in_unit(self, unit: str | None) -> RiskModel:
        parts = [part.in_unit(unit) for part in self.parts]
        return CrossFitted(**_fields_of(self.whole.in_unit(unit)), parts=parts, folds=self.folds)

    def to_json(self) -> str:
        return self.whole.to_json()

    def predict(self, study: Study, model: str | None = None) -> pd.Series:
        name = model or self.main
        return self._out_of_fold(study, lambda m, of: m.predict(of, name) + self._offset(m, name))

    def risk_predictor(self, study: Study) -> pd.Series:
        name = KINDS[self.kind].own.name
        return self._out_of_fold(study, lambda m, of: m.risk_predictor(of) + self._offset(m, name))

    def risk(self, study: Study, time: float | None = None) -> pd.Series:
        return self._out_of_fold(study, lambda part, of: part.risk(of, time))

    def _offset(self, part: RiskModel, equation: str) -> float:
        """What puts a fold's log hazard ratios on the baseline hazard of the whole."""
        if not FAMILIES[equation].has_baseline_hazard:
            return 0.0
        return float(np.log(part.hazard() / self.hazard()))

    def _out_of_fold(
        self, study: Study, compute: Callable[[RiskModel, Study], pd.Series]
    ) -> pd.Series:
        folds = self.folds.reindex(study.samples.index, fill_value=0).to_numpy()
        values = np.empty(len(study))
        for fold, part in enumerate([self.whole, *self.parts]):
            if (inside := folds == fold).any():
                values[inside] = compute(part, study.subset(inside))
        return pd.Series(values, study.samples.index, name=self.name)


def cross_fit(
    study: Study,
    analysis: Analysis,
    score: str | None = None,
    *,
    folds: int = FOLDS,
    **changes: Any,
) -> CrossFitted:
    """Fit a model so that it can be tested on the people who fitted it.

    With one score there is nothing to choose, and nobody need be spent on tuning. The people are
    dealt into folds, stratified by status and with relatives together, and each is predicted by a
    model of the other folds. Give the result to :func:`confirm`, or to any function that takes a
    fitted model, with the same study. ``changes`` are passed to :meth:`Analysis.fit`.

    The score must have been chosen without these people. Their risks are right on average by
    construction, so calibration here says nothing of another population.

    Examples
    --------
    >>> import polygenius_lib as pg
    >>> study, analysis = pg.simulate.study(1_000, scores=1), Analysis("case", covariates=["age"])
    >>> models = [cross_fit(study, analysis, score) for score in (None, "trait.1.clump")]
    >>> int(pg.confirm(study, "case", models).of("trait.1.clump", "auc_gain")["n"])
    1000
    """
    whole = analysis.fit(study, score, **changes)
    plan: dict[str, Any] = {"seed": analysis.seed, "family": analysis.family}
    dealt = folds_of(study, analysis.outcome, folds=folds, repeats=1, **plan)["fold_1"]
    parts = [
        analysis.fit(study.subset(dealt != fold), score, **changes | {"horizon": whole.horizon})
        for fold in range(1, folds + 1)
    ]
    # An equation that fails in any fold has no prediction for those people.
    fitted = {
        name: equation
        for name, equation in whole.equations.items()
        if all(name in part.equations for part in parts)
    }
    return CrossFitted(**_fields_of(replace(whole, equations=fitted)), parts=parts, folds=dealt)


def _fields_of(model: RiskModel) -> dict[str, Any]:
    return {each.name: getattr(model, each.name) for each in fields(RiskModel)}
