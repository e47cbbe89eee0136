"""Sentences follow the numbers, and claim no more than they show."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib.report import findings


def analysed(accuracy):
    study = pg.simulate.study(5000, scores=4, accuracy=accuracy)
    tuning, held_out = pg.split(study)
    tuned = pg.tune(tuning, "case", covariates=study.covariates, repeats=2)
    names = ["base", tuned.recommended]
    models = [pg.fit_model(tuning, "case", covariates=study.covariates, score=n) for n in names]
    choice, confirmed = pg.choice(tuned), pg.confirm(held_out, "case", models)
    return tuned, choice, confirmed.results, pg.verdict(confirmed, models[1], choice), models[1]


def test_a_real_score_is_recommended_with_its_held_out_gain():
    tuned, choice, results, verdict, _ = analysed([0.8, 0.1, 0.1, 0.1])
    gain = results.query("metric == 'auc_gain'").estimate.item()
    assert findings.answer(verdict, tuned, choice).startswith("Use **")
    assert f"a gain of **{gain:.3f} (" in findings.held_out(results, verdict)
    assert "Every other score is shown to be worse" in findings.sureness(choice)


def test_a_reversed_score_and_a_shortlist_are_named_beside_an_ensemble():
    study = pg.simulate.study(6000, scores=8, parts=2, accuracy=[0.9, 0.9] + [0] * 6, effect=1)
    tuning, held_out = pg.split(pg.Study(study.samples, -study.scores))
    tuned = pg.tune(tuning, "measurement", repeats=1, ensemble=True, shortlist=3)
    names = ["base", tuned.recommended, "ensemble"]
    models = [pg.fit_model(tuning, "measurement", score=name) for name in names]
    choice, confirmed = pg.choice(tuned), pg.confirm(held_out, "measurement", models)
    verdict, results = pg.verdict(confirmed, models[2], choice), confirmed.results
    assert "runs the wrong way" in findings.best_single(results, choice, verdict)
    headline = findings.headline(results, tuned, choice, verdict, models[2]).assign(trait="t")
    assert "runs the wrong way" in findings.overview(headline, {"t": "t.md"})
    for told in (findings.sureness(choice), findings.recommendation(tuned, choice)):
        assert "shortlist" in told


def test_a_covariate_that_the_model_dropped_is_named():
    study = pg.simulate.study(500)
    marked = pg.Study(study.samples.assign(carrier=np.arange(500) // 497), study.scores)
    model = pg.fit_model(marked, "measurement", covariates=["age", "carrier"])
    assert "leave out carrier." in findings.left_out_of(model, ["age", "carrier"])
    assert not findings.left_out_of(model, ["age"])


def test_noise_is_not_recommended_in_the_chapter_or_the_overview():
    tuned, choice, results, verdict, _ = analysed(0)
    headline = findings.headline(results, tuned, choice, verdict).assign(trait="t")
    assert findings.recommendation(tuned, choice).startswith("**No score is shown to help.**")
    assert "alone show no gain" in findings.held_out(results, verdict)
    assert "None is shown to help" in findings.overview(headline, {"t": "t.ipynb"})


def test_a_hidden_result_is_not_quoted():
    _, choice, results, verdict, model = analysed(0.5)
    hidden = results.assign(estimate=np.nan, lower=np.nan, upper=np.nan, n="hidden")
    told = [
        findings.held_out(hidden, verdict),
        findings.effect(hidden, verdict),
        findings.tails(hidden, model),
    ]
    assert not any(map(str.isdigit, "".join([*told, findings.as_expected(choice, hidden)])))


def test_contrasts_are_judged_by_their_adjusted_p_values():
    table = pd.DataFrame({"stratum": "all", "model": ["a", "b", "c"], "estimate": [-2.0, -1, 2]})
    table = table.assign(lower=table.estimate - 0.9, upper=table.estimate + 0.9)
    told = findings.contrasts(table.assign(model_ref="m", p_adjusted=[0.01, 0.06, 0.01]))
    assert "Worse than m: a. Not distinguishable from m: b. Better than m: c." in told


@pytest.mark.parametrize(
    ("ratio", "slope", "words"),
    [
        (1.5, 0.5, ["are too low", "are overfitted"]),
        (0.5, 1.5, ["are too high", "are underfitted"]),
    ],
)
def test_miscalibration_is_named_in_the_right_direction(ratio, slope, words):
    metrics = ["observed_over_expected", "calibration_slope"]
    table = pd.DataFrame({"model": "m", "metric": metrics, "estimate": [ratio, slope]})
    table = table.assign(lower=table.estimate - 0.1, upper=table.estimate + 0.1)
    assert all(word in findings.calibration(table, "m", None) for word in words)


@pytest.mark.parametrize(
    ("prevalence", "mode", "is_tested"),
    [(None, "tuned", True), (0.01, "tuned", False), (None, "cross_fitted", False)],
)
def test_a_level_that_is_right_by_construction_is_not_said_to_pass(prevalence, mode, is_tested):
    study, outcome = pg.simulate.study(1_000, scores=1), pg.outcome("case", prevalence=prevalence)
    model = pg.fit_model(study, outcome, score=study.score_names()[0])
    metrics = pg.evaluate.absolute_risk(study, outcome, [model]).metrics
    assert ("not tested" not in findings.calibration_of(metrics, model, mode)) == is_tested


def test_a_clear_loss_of_cases_is_called_one():
    rows = [
        ("nri_events", -0.2, -0.1),
        ("nri_non_events", 0.1, 0.2),
        ("number_to_score", np.nan, np.nan),
    ]
    metrics = pd.DataFrame(rows, columns=["metric", "lower", "upper"])
    found = SimpleNamespace(metrics=metrics.assign(threshold=0.075, estimate=metrics["lower"]))
    assert findings.cases_found(found).endswith(
        "fewer cases are found, and fewer non-cases flagged."
    )
