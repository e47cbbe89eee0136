"""Every simulated design through the default analysis. It prints the manual's table of designs.

The seeds are 1, 2, … and were fixed beforehand. A check allows for Monte Carlo error: 2.6 standard
errors for a mean (more for the worst of many cells), and the 0.5% tail of a binomial for a share.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate
from polygenius_lib.simulate.design_parts import EFFECT, GOOD, draw_people
from tests.validation.default_analysis import analysed, cell_ratios, population

pytestmark = pytest.mark.slow
COHORTS, PEOPLE = 20, 10_000
SIZES = {"case_control": 3_000, "unknown_prevalence": 3_000, "scattered_gaps": 6_000, "leak": 3_000}
WITH_A_BEST = [
    *("plain", "two_waves", "wave_as_covariate", "younger_wave", "second_record", "clinical_risk"),
    *("flattening_age", "ancestry_proxy", "shifted_minority", "weak_in_minority", "case_control"),
    *("unknown_prevalence", "fading_with_age", "scattered_gaps", "leak", "wrong_sign"),
    *("stronger_in_women", "failed_samples", "men_only", "batch_of_cases"),
]
CURES = {"men_only": "sex != 'F'", "batch_of_cases": "batch != 'clinic'"}


def cohorts(name, folder, count=COHORTS, people=None, **changes):
    for seed in range(1, count + 1):
        design = simulate.design(name, people or SIZES.get(name, PEOPLE), seed=seed)
        yield analysed(name, design, folder, **changes)


def is_about_95(hits):
    return sum(hits) >= stats.binom.ppf(0.005, len(hits), 0.95)


def is_within(ratios, share):
    return abs(np.mean(ratios) - 1) <= share + 2.6 * stats.sem(ratios)


def covers(row, truth):
    return row["lower"] <= truth <= row["upper"]


def eligible(name):
    truth = population(name)
    if name not in CURES:
        return truth
    kept = truth.samples.eval(CURES[name])
    return simulate.Design(
        **vars(truth) | {"samples": truth.samples[kept], "scores": truth.scores[kept]}
    )


@pytest.mark.parametrize("name", WITH_A_BEST)
def test_the_right_score_wins_with_its_true_gain_effect_and_risks(name, tmp_path):
    truth, rows, tables, ideal = eligible(name), [], [], None
    people = draw_people(2_000, np.random.default_rng(0))
    people = people if name == "case_control" else truth.samples.head(2_000)
    cure = {"include": CURES[name]} if name in CURES else {}
    for found in cohorts(name, tmp_path, **cure):
        ideal = ideal or found.gain_in(truth, truth.base(truth.samples), truth.full(truth.samples))
        row = {
            "wins": found.tuned.recommended == GOOD,
            "ties": GOOD in found.choice.tied,
            "gain": found.gain["estimate"] / ideal,
            "gain_covered": covers(found.gain, found.gain_of_these_models(truth)),
        }
        if truth.effect and found.model.name in (GOOD, "ensemble"):
            effect = truth.effect if found.model.score else abs(truth.effect)
            row["effect"] = found.effect["estimate"] / effect
            row["effect_covered"] = covers(found.effect, effect)
        if truth.risk and found.model.has_absolute_risk and found.verdict.helps:
            tables.append(found.risks(people, truth.risk))
            row["calibration"] = found.checked.of(
                found.model.name, "observed_over_expected"
            ).estimate
        rows.append(row)
    table = pd.DataFrame(rows).astype(float)
    told = [f"{column} {table[column].mean():.2f}" for column in table]
    if tables:
        cells, every = cell_ratios(tables), pd.concat(tables)
        covered = every.eval("lower <= true <= upper").mean()
        told += [
            f"risks {cells['mean'].min():.2f} to {cells['mean'].max():.2f}, covered {covered:.2f}"
        ]
    print(f"\n{name}: {'; '.join(told)}")

    assert is_about_95(table["ties"])
    for column in table.filter(like="covered"):
        assert is_about_95(table[column].dropna()), column
    for column in table.columns.intersection(["effect", "calibration"]):
        assert is_within(table[column].dropna(), 0.1), column
    if tables:
        assert ((cells["mean"] - 1).abs() <= 0.15 + 3 * cells["sem"]).all()
    if name == "stronger_in_women" and not is_within(table["gain"], 0.1):
        pytest.xfail("The model that ranks people has one effect for both sexes, and gains less.")
    assert is_within(table["gain"], 0.1)


@pytest.mark.parametrize("name", ["noise", "two_waves_of_noise"])
def test_noise_seldom_helps(name, tmp_path):
    words = [found.verdict.word for found in cohorts(name, tmp_path, 60, 4_000)]
    print(f"\n{name}: {pd.Series(words).value_counts().to_dict()}")
    assert is_about_95([word in ("none", "contradicted") for word in words])


def test_the_auc_is_fooled_by_uneven_follow_up(tmp_path):
    found = cohorts("two_waves", tmp_path, tuning={"criterion": "auc"}, ensemble=False)
    wrong = sum(each.tuned.recommended != GOOD for each in found)
    print(f"\ntwo_waves by the AUC: the poor score wins {wrong} times in {COHORTS}")
    assert wrong > COHORTS / 2


def test_a_score_that_works_only_in_tuning_is_contradicted(tmp_path):
    words = [found.verdict.word for found in cohorts("overlap", tmp_path)]
    print(f"\noverlap: {pd.Series(words).value_counts().to_dict()}")
    assert is_about_95([word == "contradicted" for word in words])


@pytest.mark.parametrize("name", ["families_of_four", "families_of_ten"])
def test_intervals_cover_among_relatives(name, tmp_path):
    truth, rows = population(name), []
    for found in cohorts(name, tmp_path, 150, 3_000):
        models, gain = [found.base, found.model], found.gain_of_these_models(truth)
        naive = pg.confirm(found.cohort.held_out, found.analysis.outcome, models)
        ignoring = covers(naive.of(found.model.name, "r_squared_gain"), gain)
        rows.append((covers(found.gain, gain), covers(found.effect, EFFECT), ignoring))
    gain, effect, ignoring = np.transpose(rows)
    print(
        f"\n{name}: gain covered {gain.mean():.2f} ({ignoring.mean():.2f} ignoring families); "
        f"effect covered {effect.mean():.2f}"
    )
    assert is_about_95(gain) and is_about_95(effect)


def test_relative_odds_stand_in_for_risks(tmp_path):
    ratios = []
    for found in cohorts("unknown_prevalence", tmp_path):
        odds = evaluate.relative_odds(found.cohort.held_out, found.model, percentiles=[95])
        ratios.append(odds["estimate"].item() / np.exp(EFFECT * special.ndtri(0.95)))
    print(f"\nunknown_prevalence: relative odds at the 95th percentile {np.mean(ratios):.2f}")
    assert is_within(ratios, 0.1)


def test_no_incidence_is_observed_past_a_groups_follow_up(tmp_path):
    for found in cohorts("from_birth", tmp_path, 5):
        assert pd.isna(found.confirmed.of(found.model.name, "observed_low").estimate)
        assert np.isnan(found.tuned.of("observed_low").estimate).all()
        assert found.checked.metrics["estimate"].isna().all()


def test_one_score_against_200_null_phenotypes_seldom_has_a_hit():
    hits = []
    for seed in range(1, 41):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.standard_normal((300, 201))).add_prefix("y")
        found = evaluate.association(pg.Study(table, table[["y0"]]), list(table.columns[1:]))
        hits.append((found.results["p_adjusted"] < 0.05).any())
    print(f"\nnull phenotypes: a hit in {sum(hits)} of {len(hits)} studies")
    assert is_about_95(np.logical_not(hits))


def test_cross_validated_intervals_of_incidence_cover():
    outcome, rows = pg.surv("time", "status"), []
    how = {"covariates": ["age", "sex"], "horizon": 3_650}
    many = simulate.study(200_000, scores=1, seed=0)
    fitted = pg.fit_model(many, outcome, score=many.scores.columns[0], **how)
    truth = pg.confirm(many, outcome, [fitted]).of(fitted.name)["estimate"]
    truth = truth[truth.index.str.match("(incidence|observed)_(low|mid|high)")]
    for seed in range(1, 201):
        tuned = pg.tune(simulate.study(4_000, scores=1, seed=seed), outcome, jobs=1, **how)
        found = tuned.summary.query("model != 'base'").set_index("metric").loc[truth.index]
        rows.append((found["lower"] <= truth) & (truth <= found["upper"]))
    covered = pd.DataFrame(rows)
    print(f"\ncross-validated incidence: {covered.mean().round(2).to_dict()}")
    off = {name for name, hits in covered.items() if not is_about_95(hits) or hits.mean() >= 0.995}
    assert not off
