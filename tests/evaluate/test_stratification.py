import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate
from tests.evaluate import people
from tests.evaluate.people import row


def test_groups_have_their_counts():
    study = simulate.study(1_000, scores=1)
    results = evaluate.stratification(study, "case").results.set_index("metric")
    sizes = {**{f"q{k}": 200 for k in range(1, 6)}, "top_1": 10, "top_5": 50, "top_10": 100}
    assert results["n"].to_dict() == {
        f"{what}_{group}": size for what in ("risk", "odds_ratio") for group, size in sizes.items()
    }
    highest = study.samples["case"][study.scores.iloc[:, 0].nlargest(50).index]
    assert results.loc["risk_top_5", ["estimate", "n_events"]].tolist() == [
        highest.mean(),
        highest.sum(),
    ]


def _against_the_middle(table, formula=smf.logit, outcome="case"):
    fit = formula(f"{outcome} ~ C(group, Treatment(2)) + age", table).fit(disp=0)
    return pd.concat([fit.params, fit.conf_int()], axis=1).filter(like="group", axis=0).to_numpy()


def _effects(result, name, groups):
    rows = result.results.set_index("metric").loc[[f"{name}_q{k}" for k in groups]]
    return rows[["estimate", "lower", "upper"]].to_numpy()


def test_adjusted_effects_equal_those_of_statsmodels():
    table = people.table().dropna(subset=["case", "height"])
    table["group"] = pd.qcut(table["strong"], 5, labels=False)
    result = evaluate.stratification(
        people.study(table, ["strong"]), ["case", "height"], covariates="age"
    )
    found = _effects(result, "odds_ratio", [1, 2, 4, 5]), _effects(result, "beta", [1, 2, 4, 5])
    np.testing.assert_allclose(found[0], np.exp(_against_the_middle(table)), rtol=1e-6)
    np.testing.assert_allclose(found[1], _against_the_middle(table, smf.ols, "height"), rtol=1e-6)
    assert result.metadata["reference_group"] == "q3"
    assert [row(result, metric=name)["estimate"] for name in ("odds_ratio_q3", "beta_q3")] == [1, 0]


def test_a_group_with_no_cases_has_a_risk_but_no_ratio_and_spares_the_others():
    table = people.table().dropna(subset="case")
    table["group"] = pd.qcut(table["strong"], 5, labels=False)
    table.loc[table["group"] == 0, "case"] = 0
    result = evaluate.stratification(people.study(table, ["strong"]), "case", covariates="age")
    lowest = row(result, metric="risk_q1")
    assert lowest["estimate"] == lowest["lower"] == 0 < lowest["upper"]
    assert np.isnan(row(result, metric="odds_ratio_q1")["estimate"])
    assert "group_one_class" in people.codes(result)
    expected = np.exp(_against_the_middle(table[table["group"] > 0]))
    np.testing.assert_allclose(_effects(result, "odds_ratio", [2, 4, 5]), expected, rtol=1e-6)


def test_ties_are_never_split():
    study = people.small([0, 1] * 5, a=[0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
    result = evaluate.stratification(study, "y", quantiles=4, top=2.5)
    risks = result.results[result.results["metric"].str.startswith("risk")]
    assert risks["n"].tolist() == [6, 0, 4, 0, 0]
    assert risks["metric"].iloc[-1] == "risk_top_2.5"
    assert "group_empty" in people.codes(result)


def test_the_horizon_is_the_90th_percentile_of_time_unless_given():
    result = evaluate.stratification(people.study(), people.OUTCOMES)
    assert result.metadata["horizon"] == {"status": people.table()["time"].quantile(0.9)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantiles": 1}, "from 2 to 100"),
        ({"quantiles": 10**6}, "from 2 to 100"),
        ({"top": [5, 100]}, "percentages"),
        ({"top": "5"}, "percentages"),
        ({"horizon": 3650}, "within follow-up"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(pg.PolyGeniusError, match=message):
        evaluate.stratification(people.study(), people.OUTCOMES, **options)
