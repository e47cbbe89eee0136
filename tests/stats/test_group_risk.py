import numpy as np
import pytest

from polygenius_lib.stats.group_risk import group_incidence, group_risk
from polygenius_lib.stats.response import Response


def dated(time, status):
    return Response("dated", np.array(status, float), np.array(time, float))


@pytest.mark.parametrize("status", [[1, 2, 1, 0, 1], [2, 2, 2, 0, 1], [1, 1, 1, 1, 1]])
def test_with_no_censoring_before_the_horizon_incidence_is_a_proportion(status):
    time = np.array([1, 2, 3, 4, 4 if all(status) else 9])
    risk, interval = group_incidence(dated(time, status), 4, 0.95)
    share, wilson = group_risk((np.array(status) == 1) & (time <= 4), 0.95)
    assert [risk, *interval] == pytest.approx([share, *wilson])


def test_censoring_passes_a_persons_weight_to_those_who_stay():
    # By hand: 1/4 at time 1; the other 3/4 rests on two people, of whom one is diagnosed.
    risk, _ = group_incidence(dated([1, 2, 3, 8], [1, 0, 1, 0]), 5, 0.95)
    assert risk == pytest.approx(1 / 4 + 3 / 8)


def test_there_is_no_incidence_past_the_end_of_follow_up():
    assert np.isnan(group_incidence(dated([1, 2], [1, 0]), 5, 0.95)[0])
    assert group_incidence(dated([1, 2], [1, 2]), 5, 0.95)[0] == pytest.approx(0.5)
