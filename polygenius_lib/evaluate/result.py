"""What every evaluation returns."""

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

COLUMNS = {
    "analysis": object,
    "outcome": object,
    "stratum": object,
    "model": object,
    "model_ref": object,
    "metric": object,
    "estimate": float,
    "lower": float,
    "upper": float,
    "p_value": float,
    "p_adjusted": float,
    "n": "int64",
    "n_events": "Int64",
}
_ROWS_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The answer to one question about some scores.

    Attributes
    ----------
    results
        A row per estimate: ``analysis``, ``outcome``, ``stratum``, ``model``, ``model_ref`` (what
        the model is set against, if anything), ``metric``, ``estimate``, ``lower``, ``upper``,
        ``p_value``, ``p_adjusted``, ``n`` and ``n_events``. A ranking adds ``rank``.
    diagnostics
        Why a value is missing, and whatever was dropped or merged. It may be empty.
    metadata
        The settings that produced the results, and what was chosen for each outcome.
    """

    results: pd.DataFrame
    diagnostics: pd.DataFrame
    metadata: dict[str, Any]

    @property
    def warning(self) -> str | None:
        """What a reader must know when the same people both chose a score and judged it."""
        selected = [
            f"{self.metadata['reference_model'][label]} for {label}"
            for label, was_selected in self.metadata.get("reference_selected", {}).items()
            if was_selected and self.metadata["reference_model"][label] is not None
        ]
        if selected:
            return (
                f"The reference was selected on these same people ({'; '.join(selected)}). It is "
                "best partly by luck, so contrasts against it favour it too much and their "
                "intervals are too sure. Name a reference_model that was chosen on other people."
            )
        if "best" in self.metadata:
            return (
                "The first score was selected on these same people, so it leads partly by luck. "
                "Measure it again on other people before reporting it."
            )
        return None

    def __repr__(self) -> str:
        tables = [table.to_string(index=False) for table in self._shown() if len(table)]
        return "\n\n".join(filter(None, [self._heading(), self.warning, *tables, self._rest()]))

    def _repr_html_(self) -> str:
        results, diagnostics = (
            f'<div style="overflow-x:auto">{table.to_html(index=False, border=0)}</div>'
            if len(table)
            else ""
            for table in self._shown()
        )
        parts = [f"<p><strong>{escape(self._heading())}</strong></p>"]
        if self.warning:
            style = "border-left:4px solid #e69f00;padding-left:0.6em"
            parts.append(f'<p role="note" style="{style}">{escape(self.warning)}</p>')
        parts += [results, f"<p>{self._rest()}</p>" if self._rest() else ""]
        if diagnostics:
            summary = f"<summary>Diagnostics ({len(self.diagnostics):,})</summary>"
            parts.append(f"<details>{summary}{diagnostics}</details>")
        # The classes keep MathJax from reading a name with $ in it as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _heading(self) -> str:
        analyses = ", ".join(self.results["analysis"].unique()) or "no results"
        return (
            f"Evaluation: {analyses}. Intervals are {self.metadata['conf_level'] * 100:g}%; "
            f"p-value adjustment: {self.metadata['p_adjust_method']}."
        )

    def _rest(self) -> str:
        if len(self.results) <= _ROWS_SHOWN:
            return ""
        return f"The first {_ROWS_SHOWN} of {len(self.results):,} rows; .results has them all."

    def _shown(self) -> list[pd.DataFrame]:
        """The head of each table as text, without the columns that are blank."""
        results = self.results.head(_ROWS_SHOWN)
        if self.results["analysis"].nunique() == 1:
            results = results.drop(columns="analysis")
        texts = [
            table.astype(object).map(_text)
            for table in (results, self.diagnostics.head(_ROWS_SHOWN))
        ]
        return [text.loc[:, (text != "").any()] for text in texts]


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 10 else f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
