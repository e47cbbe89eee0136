import numpy as np
import pytest

from polygenius_lib.stats import bootstrap


@pytest.fixture
def drawn(monkeypatch):
    """The counts of each block, in order."""
    blocks, draw = [], bootstrap._counts

    def record(*arguments):
        blocks.append(draw(*arguments))
        return blocks[-1]

    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    monkeypatch.setattr(bootstrap, "_counts", record)
    return blocks


def test_equals_a_loop_over_the_same_resamples(drawn):
    rng = np.random.default_rng(0)
    values = rng.normal(170, 7, 5_000)
    scores = values + rng.normal(0, 10, (4, 5_000))
    scores[1, rng.random(5_000) < 0.3] = np.nan
    scores[2, :4_900] = np.inf
    scores[3, 17] = 1e15  # must not drown the resamples that lack it
    rows = np.arange(1, 5_000)
    found = bootstrap.resample_r_squared(scores, rows, 0, values[rows], 12, seed=1)
    for replicate, counts in enumerate(np.concatenate(drawn).T):
        resample = np.repeat(rows, counts.astype(int))
        assert len(resample) == len(rows)
        for at, score in enumerate(scores):
            both = resample[np.isfinite(score[resample])]
            own, reference = np.corrcoef([values[both], score[both], scores[0, both]])[0, 1:] ** 2
            expected = [own, reference, values[both].mean()]
            assert [each[at, replicate] for each in found] == pytest.approx(expected, rel=1e-8)


def test_everyone_is_drawn_alike_also_in_a_short_last_block(drawn):
    values = np.random.default_rng(0).normal(size=2_100)
    bootstrap.resample_r_squared(values[None], np.arange(2_100), 0, values, 1_000, seed=1)
    for counts in drawn:  # a multinomial count has mean 1 and variance 1 − 1/n
        assert counts.mean() == pytest.approx(1, abs=0.02)
        assert counts.var() == pytest.approx(1, abs=0.04)


def test_later_batches_of_replicates_do_not_repeat_the_first():
    scores = np.random.default_rng(0).normal(size=(2, 50))
    found = bootstrap.resample_r_squared(scores, np.arange(50), 0, scores.sum(axis=0), 2_300, 1)
    assert len(np.unique(found.score[1])) == 2_300
