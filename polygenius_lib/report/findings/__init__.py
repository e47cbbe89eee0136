"""What the results say, as sentences of Markdown whose wording follows the numbers.

While a page is open each is written from shared values, so it tells nothing that a table hides.
"""

from polygenius_lib.disclosure.showing import show_all
from polygenius_lib.report.findings.of_ensemble import best_single, carriers, ensemble
from polygenius_lib.report.findings.of_held_out import (
    adjustment,
    ancestry,
    as_expected,
    beside_held_out,
    contrasts,
    detection,
    effect,
    held_out,
    tails,
)
from polygenius_lib.report.findings.of_percentiles import (
    effect_by_age,
    equivalent_age,
    lifetime_risk,
    percentile_effects,
    proportional_hazards,
)
from polygenius_lib.report.findings.of_reclassification import cases_found, reclassified
from polygenius_lib.report.findings.of_risks import (
    calibration,
    calibration_of,
    decisions,
    odds_range,
    risk_basis,
    risk_range,
    risks_by_group,
    sampling,
    subgroup_calibration,
)
from polygenius_lib.report.findings.of_setup import (
    competitors,
    incidence,
    left_out_of,
    one_split,
    proportionality,
    sets,
    sources,
    stated,
    two_hazard_ratios,
    with_intervals,
)
from polygenius_lib.report.findings.of_traits import (
    design,
    headline,
    of_predictors,
    overview,
    tally,
)
from polygenius_lib.report.findings.of_tuning import (
    agreement,
    base_value,
    consistency,
    field,
    leader,
    optimism,
    recommendation,
    settings_matter,
    sureness,
)
from polygenius_lib.report.findings.of_untuned import recalibration, shifts, tested, untuned_answer
from polygenius_lib.report.findings.of_verdict import answer, cautions, standing
from polygenius_lib.report.findings.reading import main_metric, row

__all__ = [
    "adjustment",
    "agreement",
    "ancestry",
    "answer",
    "as_expected",
    "base_value",
    "beside_held_out",
    "best_single",
    "calibration",
    "calibration_of",
    "carriers",
    "cases_found",
    "cautions",
    "competitors",
    "consistency",
    "contrasts",
    "decisions",
    "design",
    "detection",
    "effect",
    "effect_by_age",
    "ensemble",
    "equivalent_age",
    "field",
    "headline",
    "held_out",
    "incidence",
    "leader",
    "left_out_of",
    "lifetime_risk",
    "main_metric",
    "odds_range",
    "of_predictors",
    "one_split",
    "optimism",
    "overview",
    "percentile_effects",
    "proportional_hazards",
    "proportionality",
    "recalibration",
    "reclassified",
    "recommendation",
    "risk_basis",
    "risk_range",
    "risks_by_group",
    "row",
    "sampling",
    "sets",
    "settings_matter",
    "shifts",
    "sources",
    "standing",
    "stated",
    "subgroup_calibration",
    "sureness",
    "tails",
    "tally",
    "tested",
    "two_hazard_ratios",
    "untuned_answer",
    "with_intervals",
]
show_all(globals())
