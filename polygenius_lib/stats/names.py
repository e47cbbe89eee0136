"""The names of the models and metrics that tuning reports."""

from polygenius_lib.errors import PolyGeniusError, suggest

BASE, ENSEMBLE = "base", "ensemble"
GROUPS = ("low", "mid", "high")

# For each kind of trait, the metrics that name a best score. The first is the default criterion.
RANKED = {
    "dated": ("auc", "odds_ratio", "concordance", "incidence_ratio"),
    "binary": ("auc", "odds_ratio"),
    "continuous": ("r_squared", "mean_difference"),
}
INCIDENCE = tuple(f"incidence_{part}" for part in (*GROUPS, "ratio"))
OBSERVED = tuple(f"observed_{part}" for part in (*GROUPS, "ratio"))
METRICS_OF_MODEL = {
    "logistic": RANKED["binary"],
    "fine_gray": ("concordance", *INCIDENCE, *OBSERVED),
    "linear": RANKED["continuous"],
}
# For each model, the metric whose gain over base is reported, and its score's effect.
GAINS = {"logistic": "auc", "fine_gray": "concordance", "linear": "r_squared"}
PER_SD = {
    "logistic": "odds_ratio_per_sd",
    "fine_gray": "hazard_ratio_per_sd",
    "linear": "beta_per_sd",
}


def is_ratio(metric: str) -> bool:
    """Ratios are averaged, and have their standard errors, on the log scale."""
    return "_ratio" in metric


def criterion_for(kind: str, criterion: str | None) -> str:
    """The metric that picks the recommended score of this kind of trait."""
    allowed = [metric for metric in RANKED[kind] if metric != "incidence_ratio"]
    if criterion is None or criterion in allowed:
        return criterion or allowed[0]
    why = f"A {kind} trait has no criterion {criterion!r}. {suggest(criterion, allowed)}"
    if criterion == "incidence_ratio":
        why = (
            "The criterion cannot be 'incidence_ratio': it never sees the test fold's outcomes, "
            f"so noise raises it. Use one of {', '.join(allowed)}."
        )
    raise PolyGeniusError(why, "unsuitable criterion")
