"""What every evaluation returns."""

from dataclasses import dataclass
from html import escape
from math import floor, log10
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
        results, diagnostics = (
            text.to_string(index=False) if len(text) else "" for text in self._shown()
        )
        parts = [self._heading(), self.warning, results, self._note(), diagnostics]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        results, diagnostics = map(_as_html, self._shown())
        parts = [f"<p><strong>{escape(self._heading())}</strong></p>"]
        if self.warning:
            style = "border-left:4px solid #e69f00;padding-left:0.6em"
            parts.append(f'<p role="note" style="{style}">{escape(self.warning)}</p>')
        parts += [results, f'<p class="pg-note">{self._note()}</p>']
        if diagnostics:
            summary = f"<summary>Diagnostics ({len(self.diagnostics):,})</summary>"
            parts.append(f"<details>{summary}{diagnostics}</details>")
        # The classes keep MathJax from reading a name with $ in it as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _common(self) -> dict[str, str]:
        """The columns that say the same in every row. They go in the heading, to save width."""
        names = ["analysis", "outcome", "stratum", "model_ref", "metric", "n", "n_events"]
        same = [name for name in names if self.results[name].nunique(dropna=False) == 1]
        return {name: _text(self.results[name].tolist()[0]) for name in same}

    def _heading(self) -> str:
        common = "; ".join(f"{name}: {text}" for name, text in self._common().items() if text)
        return f"Evaluation ({common})" if common else "Evaluation"

    def _note(self) -> str:
        if self.results.empty:
            return "There are no results."
        note = f"Intervals are {self.metadata['conf_level'] * 100:g}%."
        if self.results["p_value"].notna().any():
            note += f" The adjustment of p-values is {self.metadata['p_adjust_method']}."
        if len(self.results) > _ROWS_SHOWN:
            note += f" The first {_ROWS_SHOWN} of {len(self.results):,} rows; .results has all."
        return note

    def _shown(self) -> list[pd.DataFrame]:
        """The head of each table as text, without the columns that are blank."""
        results = self.results.head(_ROWS_SHOWN).drop(columns=list(self._common()))
        bounds = ["estimate", "lower", "upper"]
        rounded = [_rounded(*row) for row in results[bounds].to_numpy()]
        results[bounds] = pd.DataFrame(rounded, results.index, bounds)
        tables = results, self.diagnostics.head(_ROWS_SHOWN)
        texts = [table.astype(object).map(_text) for table in tables]
        return [text.loc[:, (text != "").any()] for text in texts]


def _as_html(text: pd.DataFrame) -> str:
    table = text.to_html(index=False, border=0, escape=True) if len(text) else ""
    return table and f'<div class="pg-table" style="overflow-x:auto">{table}</div>'


def _rounded(estimate: float, lower: float, upper: float) -> list[str]:
    """All three to the second digit of the margin of error."""
    width = upper - lower if upper > lower else abs(estimate) / 10
    digits = min(max(1 - floor(log10(width / 2)), 0), 12) if width > 0 else 0
    return ["" if pd.isna(each) else f"{each:z,.{digits}f}" for each in (estimate, lower, upper)]


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.2g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
