import pytest

from polygenius_lib.stats.liability import liability_r_squared


@pytest.mark.parametrize(
    ("r_squared", "prevalence", "case_fraction", "expected"),
    [
        (0.05, 0.01, 0.5, 0.0286456424),
        (0.10, 0.05, 0.2, 0.1405784129),
        (0.02, 0.10, 0.1, 0.0584421950),
    ],
)
def test_equals_genopred_and_r2redux(r_squared, prevalence, case_fraction, expected):
    found = liability_r_squared(r_squared, prevalence, case_fraction)
    assert found == pytest.approx(expected, abs=1e-10)
