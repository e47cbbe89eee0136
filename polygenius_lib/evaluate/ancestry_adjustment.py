"""Scores whose mean and variance no longer depend on ancestry."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.stats.design import Encoding, complete_rows, learn_encoding
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.spread import fit_spread
from polygenius_lib.study.study import DEFAULT_LAYER, Study


@dataclass(frozen=True, repr=False)
class Adjustment:
    """The result of :func:`learn_adjustment`.

    ``means`` and ``log_variances`` have a column per score, and a row for the intercept and for
    each standardised component.
    """

    encoding: Encoding
    source: str
    means: pd.DataFrame
    log_variances: pd.DataFrame

    def __repr__(self) -> str:
        return f"Adjustment of {self.means.shape[1]} scores for {len(self.means) - 1} components"

    def apply(self, study: Study, layer: str = "adjusted") -> Study:
        """``study`` with one more layer, in which each score is a z-score given the components."""
        scores, design = study.layer(self.source), _design(self.encoding, study.samples)
        adjusted = np.empty((self.means.shape[1], len(study)))
        for row, name in zip(adjusted, self.means.columns, strict=True):
            row[:] = scores[name].to_numpy() - self.means[name].to_numpy() @ design
            row *= np.exp(-self.log_variances[name].to_numpy() / 2 @ design)
        frame = pd.DataFrame(adjusted.T, scores.index, self.means.columns, copy=False)
        return study.with_layer(layer, frame)


def learn_adjustment(
    study: Study,
    components: Sequence[str],
    *,
    scores: Sequence[str] | None = None,
    scores_layer: str = DEFAULT_LAYER,
) -> Adjustment:
    """Learn how each score's mean and log variance change with the principal components.

    Give it the tuning set, then apply the result to the tuning and the held-out people alike. No
    outcome is used. It makes percentiles mean the same in every group, and removes what a score
    gains by standing in for ancestry. It cannot restore the accuracy that a score loses there.

    Parameters
    ----------
    components
        Columns of the samples. Someone who lacks one gets no adjusted score.
    scores
        Which scores to adjust; all by default. One that does not vary becomes missing.

    Examples
    --------
    >>> import polygenius_lib as pg
    >>> tuning, held_out = pg.split(pg.simulate.study(500, ancestry=True))
    >>> list(learn_adjustment(tuning, ["PC1", "PC2"]).apply(held_out).layers)
    ['X', 'adjusted']
    """
    layer = study.layer(scores_layer)
    names = list(layer.columns if scores is None else scores)
    require_known(names, layer.columns, "score")
    people = complete_rows(study.samples, components)
    if not len(components) or people.sum() <= 2 * (len(components) + 1):
        raise PolyGeniusError(
            "To adjust scores, name one or more components that enough people have.",
            "too few people",
        )
    samples = study.samples.loc[people, list(components)]
    encoding = learn_encoding(samples, components, Response("continuous", np.zeros(len(samples))))
    fits = fit_spread(
        _design(encoding, samples), (layer[name].to_numpy()[people] for name in names)
    )
    terms = ["intercept", *(term.name for term in encoding.terms)]
    means, log_variances = (pd.DataFrame(each.T, terms, names) for each in fits)
    return Adjustment(encoding, scores_layer, means, log_variances)


def _design(encoding: Encoding, samples: pd.DataFrame) -> np.ndarray:
    return np.vstack([np.ones(len(samples)), encoding.apply(samples)])
