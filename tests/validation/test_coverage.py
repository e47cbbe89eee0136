"""Does each kind of interval cover the truth 93 to 97% of the time?

Each check draws 2,000 cohorts of 1,000 people, with about 130 cases. The truth is the same estimate
in a million other people of that population. Run with ``-s`` to see every figure.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate

pytestmark = pytest.mark.slow

COHORTS, PEOPLE, PER_BATCH, POPULATION = 2_000, 1_000, 100, 1_000_000
# AUCs of 0.79, 0.77, 0.66 and 0.59. The fourth explains just over 1% of either outcome,
# and the last two are near zero.
ACCURACY = {"best": 0.92, "close": 0.86, "fair": 0.52, "weak": 0.3, "faint": 0.15, "noise": 0.0}
BINARY = pg.outcome("case", prevalence=0.05)
TIME_TO_EVENT = pg.surv("time", "status")
OUTCOMES = [BINARY, "measurement", TIME_TO_EVENT]
FEW = ["age", "sex", "PC1", "PC2"]
MANY = ["age", "sex", *(f"PC{k}" for k in range(1, 11))]
KEYS = ["outcome", "metric", "model", "model_ref"]


def draw(people, seed, models, cohort=PEOPLE):
    drawn = simulate.study(
        people,
        scores=len(ACCURACY),
        covariates=12,
        cases=0.13,
        effect=1.3,
        accuracy=[*ACCURACY.values()],
        seed=seed,
    )
    samples = drawn.samples.assign(cohort=pd.Categorical(np.arange(people) // cohort))
    samples["measurement"] += np.random.default_rng([seed, 1]).normal(0, 2.5, people)
    return pg.Study(samples, drawn.scores.set_axis(list(ACCURACY), axis=1)[list(models)])


def coverage(analyse, models, truth_of=None, people=PEOPLE):
    """A row per interval: its truth, and the percentage of cohorts in which it holds that."""
    truth = (truth_of or analyse)(draw(POPULATION, 0, models)).results
    batches = (
        draw(PER_BATCH * people, seed + 1, models, people) for seed in range(COHORTS // PER_BATCH)
    )
    rows = pd.concat(analyse(batch, split_by="cohort").results for batch in batches)
    rows = rows[rows["stratum"] != "all"].merge(truth, on=KEYS, suffixes=("", "_true"))
    explains_nothing = (rows["model"] == "noise") & rows["metric"].str.match("delta_|r_squared|r2_")
    rows["truth"] = rows["estimate_true"].mask(explains_nothing, 0)
    rows = rows[rows["lower"].notna()]
    rows["covered"] = 100.0 * rows["truth"].between(rows["lower"], rows["upper"])
    table = rows.groupby(KEYS, dropna=False, sort=False).agg(
        truth=("truth", "first"), cohorts=("covered", "size"), covered=("covered", "mean")
    )
    print(f"\n{table.round(4).to_string()}")
    return table.reset_index()


def check(table, may_exceed=False, may_be_withheld=False):
    """An effect near zero may be covered too often, and no effect too seldom."""
    may_exceed = table["model"].isin(["faint", "noise"]) | may_exceed
    outside = (table["covered"] < 93) | ((table["covered"] > 97) & ~may_exceed)
    assert len(table)
    assert not outside.any(), f"\n{table[outside].to_string()}"
    assert ((table["cohorts"] >= 0.99 * COHORTS) | may_be_withheld).all()


@pytest.mark.parametrize("metric", ["auc", "r2_liability"])
def test_compare(metric):
    outcomes = [BINARY, "measurement"] if metric == "auc" else BINARY
    rng = np.random.default_rng(1)
    contrast = partial(
        evaluate.compare, outcomes=outcomes, metric=metric, reference_model="close", rng=rng
    )
    check(coverage(contrast, ["best", "close", "fair", "weak"], partial(contrast, bootstrap=0)))


def test_performance():
    check(
        coverage(
            partial(evaluate.performance, outcomes=OUTCOMES), ["best", "fair", "weak", "noise"]
        )
    )


def test_association():
    def per_unit(study, split_by=None):
        """Each cohort's effect is per its own SD, so the one truth is the effect per unit."""
        result = evaluate.association(study, OUTCOMES, covariates=FEW, split_by=split_by)
        sds = study.scores.groupby(study.samples["cohort"].astype(str)).std()
        sds.loc["all"] = study.scores.std()
        rows = result.results
        sd = sds.stack()[list(zip(rows["stratum"], rows["model"], strict=True))].to_numpy()
        for column in ("estimate", "lower", "upper"):
            is_ratio = rows["metric"] != "beta"
            rows[column] = np.log(rows[column][is_ratio]).combine_first(rows[column]) / sd
        return result

    check(coverage(per_unit, ["best", "weak", "noise"]))


@pytest.mark.parametrize(
    "covariates", [FEW, MANY, ["sex"], MANY[2:]], ids=["few", "many", "tied_base", "useless_base"]
)
def test_incremental(covariates):
    gains = partial(evaluate.incremental, outcomes=OUTCOMES, covariates=covariates)
    table = coverage(gains, ["best", "fair", "weak", "faint", "noise"])
    # The components alone have no effect, so their AUC is at its floor, and so is a gain's start.
    check(
        table, may_exceed=table["metric"].str.match("base_|delta_[ac]") & ("sex" not in covariates)
    )


def test_stratification():
    tails = partial(
        evaluate.stratification, outcomes=OUTCOMES, covariates=["age", "sex"], horizon=3650
    )
    table = coverage(tails, ["fair"])
    # The top 1% is ten people, whose cases can be counted in only eleven ways: too few for any
    # interval to come near 95%. It must not fall short here, and meets the band in the next test.
    # Once one of the ten is censored, too few are at risk and their incidence is not given.
    is_thinned = (table["outcome"] == "status") & (table["metric"] == "risk_top_1")
    check(table, table["metric"].isin(["risk_top_1", "odds_ratio_top_1"]), is_thinned)


def test_the_top_one_percent_of_five_thousand():
    tails = partial(
        evaluate.stratification, outcomes=[BINARY, TIME_TO_EVENT], quantiles=2, top=1, horizon=3650
    )
    check(coverage(tails, ["fair"], people=5_000))


def test_redundancy():
    overlap = partial(evaluate.redundancy, outcomes=OUTCOMES, reference_model="fair")
    check(coverage(overlap, ["best", "fair", "noise"]))


@pytest.mark.parametrize(
    "outcome", [TIME_TO_EVENT, "measurement"], ids=["time_to_event", "continuous"]
)
def test_the_held_out_test(outcome):
    training = draw(20_000, 999, ["fair"])
    models = [
        pg.fit_model(training, outcome, covariates=FEW, score=s, horizon=3650)
        for s in (None, "fair")
    ]

    def confirmed(study, split_by=None):
        found = pg.confirm(study, outcome, models, strata=[split_by] if split_by else [])
        return replace(found, results=found.results.assign(outcome="", model_ref=""))

    check(coverage(confirmed, ["fair"]))
