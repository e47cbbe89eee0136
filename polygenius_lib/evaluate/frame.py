"""Outcomes, strata, p-value adjustment and diagnostics, handled once for every evaluation."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.evaluate.arguments import Names, Outcomes, as_names, label_outcomes
from polygenius_lib.evaluate.cell import Cell, Findings, Row, remarks_in
from polygenius_lib.evaluate.result import COLUMNS, Evaluation
from polygenius_lib.stats.adjustment import ADJUSTMENTS, adjust_p_values
from polygenius_lib.stats.design import complete_rows
from polygenius_lib.stats.survival import time_order
from polygenius_lib.stats.threads import single_threaded_blas
from polygenius_lib.study.outcomes import Outcome, Surv
from polygenius_lib.study.strata import EVERYONE, strata_of
from polygenius_lib.study.study import Study

_FAMILY = ["analysis", "outcome", "metric", "stratum"]


class Frame:
    """A study cut into cells, one for each outcome and stratum.

    An evaluation says what it finds in one cell; :meth:`evaluate` does the rest.
    """

    def __init__(
        self,
        study: Study,
        outcomes: Outcomes,
        scores_layer: str,
        split_by: Names,
        conf_level: float,
        p_adjust_method: str,
        covariates: Names = None,
    ) -> None:
        if not isinstance(study, Study):
            raise PolyGeniusError("The first argument must be a Study: pg.Study(samples, scores).")
        if not (isinstance(conf_level, float | np.floating) and 0 < conf_level < 1):
            raise PolyGeniusError(
                f"`conf_level` lies between 0 and 1, as 0.95 does, unlike {conf_level!r}."
            )
        require_known([p_adjust_method], ADJUSTMENTS, "p_adjust_method")
        layer = study.layer(scores_layer)
        self.models: list[str] = list(layer.columns)
        self.outcomes: dict[str, Outcome | Surv] = label_outcomes(outcomes)
        self.responses = {name: each.resolve(study.samples) for name, each in self.outcomes.items()}
        self._strata = strata_of(study.samples, as_names(split_by))
        self._complete = complete_rows(study.samples, as_names(covariates))
        self.covariates = study.samples[as_names(covariates)]
        self._layer = layer.to_numpy().T
        self._settings: dict[str, Any] = {
            "outcomes": list(self.outcomes),
            "scores_layer": scores_layer,
            "split_by": as_names(split_by),
            "conf_level": conf_level,
            "p_adjust_method": p_adjust_method,
            **({} if covariates is None else {"covariates": as_names(covariates)}),
        }

    def cell(self, outcome: str, stratum: str = EVERYONE) -> Cell:
        """The people of a stratum who have the outcome and every covariate."""
        response = self.responses[outcome]
        rows = np.flatnonzero(self._strata[stratum] & response.known & self._complete)
        if response.kind == "dated":  # sorted once, and not again for every score
            rows = rows[time_order(response[rows])]
        level = self._settings["conf_level"]
        return Cell(outcome, stratum, response[rows], rows, self._layer, self.models, level)

    def evaluate(
        self, analysis: str, analyse: Callable[[Cell], Findings], **metadata: Any
    ) -> Evaluation:
        """Gather what ``analyse`` finds in every cell, and adjust its p-values."""
        rows: list[tuple[Any, ...]] = []
        remarks: list[Diagnostic] = []
        for outcome in self.outcomes:
            for stratum in self._strata:
                with single_threaded_blas(), np.errstate(all="ignore"):
                    found = [
                        *self._left_out(outcome, stratum),
                        *analyse(self.cell(outcome, stratum)),
                    ]
                rows += [
                    (analysis, outcome, stratum, *each) for each in found if isinstance(each, Row)
                ]
                remarks += [
                    each._replace(analysis=analysis, outcome=outcome, stratum=stratum)
                    for each in dict.fromkeys(remarks_in(found))
                ]
        results = pd.DataFrame(rows, columns=["analysis", "outcome", "stratum", *Row._fields])
        return Evaluation(
            self._finished(results), diagnostics_table(remarks), {**self._settings, **metadata}
        )

    def _left_out(self, outcome: str, stratum: str) -> list[Diagnostic]:
        lacking = self._strata[stratum] & self.responses[outcome].known & ~self._complete
        remark = Diagnostic("covariate_missing", "Left out the people who lack a covariate.")
        return [remark._replace(people=int(lacking.sum()))] if lacking.any() else []

    def _finished(self, results: pd.DataFrame) -> pd.DataFrame:
        columns = dict(results.items())
        for name in ("estimate", "lower", "upper", "p_value"):
            values = results[name].to_numpy(dtype=float)
            columns[name] = np.where(np.isfinite(values), values, np.nan)
        adjusted = columns["p_adjusted"] = np.full(len(results), np.nan)
        method = self._settings["p_adjust_method"]
        for family in results.groupby(_FAMILY, sort=False).indices.values():
            adjusted[family] = adjust_p_values(columns["p_value"][family], method)
        return pd.DataFrame(
            {name: pd.Series(columns[name], dtype=COLUMNS[name]) for name in COLUMNS}
        )
