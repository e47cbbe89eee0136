"""Drawing and saving each tuning and held-out figure, with 300 scores and 25 traits."""

import io
from collections.abc import Callable, Iterator
from functools import partial

import matplotlib.pyplot as plt
import pandas as pd

import polygenius_lib as pg
from benchmarks.harness import Measurement, seconds
from benchmarks.tuning import OUTCOME, job
from polygenius_lib import visualize


def run() -> Iterator[Measurement]:
    study = job(20_000, 300)
    tuned = pg.tune(study, OUTCOME, covariates=study.covariates)
    model = pg.fit_model(study, OUTCOME, covariates=study.covariates, score=tuned.recommended)
    confirmed = pg.confirm(study, OUTCOME, [model])
    traits = tuned.ranking().head(25).reset_index(names="trait")
    methods = traits[["trait", "estimate"]].merge(pd.DataFrame({"method": list("abcde")}), "cross")
    figures = [
        partial(visualize.correlations, study),
        partial(visualize.course, pg.course(study, OUTCOME)),
        partial(visualize.splits, tuned, model.name),
        partial(visualize.all_scores, tuned),
        partial(visualize.best_per_method, tuned),
        partial(visualize.gaps, pg.choice(tuned)),
        partial(visualize.roc, confirmed.roc),
        partial(visualize.incidence, confirmed.curves, model.name),
        partial(visualize.gains, traits),
        partial(visualize.methods, methods),
    ]
    for draw in figures:
        yield Measurement(f"`{draw.func.__name__}`", seconds(partial(_save, draw), 2), "s")


def _save(draw: Callable[[], plt.Axes]) -> None:
    figure = draw().figure
    for form in ("png", "pdf"):
        figure.savefig(io.BytesIO(), format=form, dpi=160)
    plt.close(figure)
