"""A saved model, with the digits that its error supports and no count in disguise."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from polygenius_lib.disclosure import rounding
from polygenius_lib.disclosure.rounding import midpoint, significant, to_midpoint
from polygenius_lib.disclosure.tallies import Tally, tally_of
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.stats.incidence import counts_by
from polygenius_lib.stats.response import Response

Saved = dict[str, Any]

_DIGITS = 3
_MANY_CASES = 100  # from here, three digits of a hazard would cost more accuracy than is promised
# These rest on nobody, or were rounded when they were chosen.
_AS_THEY_ARE = ("format", "horizon", "times", "prevalence", "knots", "basis")


@dataclass(frozen=True)
class Support:
    """What a model rests on, from which its shared form is made. That form leaves this out.

    Attributes
    ----------
    people, cases
        Those to whom it was fitted.
    diagnosed
        The cases by each of the model's times.
    error
        About the least standard error that a standardised term can have.
    min_cell
        No term rests on fewer people.
    tallies
        Of each standardised covariate term that has only a few values, by its place.
    """

    people: int
    cases: int
    diagnosed: list[int]
    error: float
    min_cell: int
    tallies: dict[int, Tally] = field(default_factory=dict)


def support_of(
    response: Response, design: np.ndarray, predictor: np.ndarray, times: list[float], min_cell: int
) -> Support:
    case = response.case if response.has_cases else None
    tallies = {at: found for at, row in enumerate(design) if (found := tally_of(row, case))}
    if not response.has_cases:
        error = np.std(response.values - predictor) / np.sqrt(len(response))
        return Support(len(response), 0, [], float(error), min_cell, tallies)
    cases = int(response.case.sum())
    diagnosed = counts_by(response, np.array(times))[0].tolist() if times else []
    return Support(len(response), cases, diagnosed, max(cases, 1) ** -0.5, min_cell, tallies)


def shared_model(saved: Saved, min_cell: int) -> Saved:
    """The content of a ``model.json`` as it may be shared."""
    if min_cell <= 1 or ("support" not in saved and _is_shared(saved)):
        return saved
    support = _support(saved, min_cell)
    covariates, centres, scales = _restandardised(
        saved["covariates"], support, min_cell, support.tallies
    )
    scores, score_centres, score_scales = _restandardised(saved["scores"], support, min_cell, {})
    # Small weights on many scores that are alike would all be rounded the same way.
    parts = max(np.sqrt(len(covariates) + len(scores)), len(scores), 1)
    decimals = np.nan_to_num(rounding.decimals_for(support.error / parts), nan=_DIGITS)

    def equation(exact: Saved, centres: Any, scales: Any) -> Saved:
        slopes = np.array(exact["coefficients"])
        intercept = exact["intercept"] + slopes @ centres
        numbers = rounding.rounded(np.append(intercept, slopes * scales), decimals).tolist()
        return {"intercept": numbers[0], "coefficients": numbers[1:]}

    known: Saved = {"covariates": covariates, "scores": scores}
    both = np.append(centres, score_centres), np.append(scales, score_scales)
    known["equations"] = {
        name: equation(_undisguised(saved, name, support, min_cell), *both)
        for name in saved["equations"]
    }
    if saved["hazards"]:
        # A cumulative hazard rises by nearly the same step at each diagnosis.
        hazards = saved["hazards"] * to_midpoint(support.diagnosed, min_cell)
        digits = _DIGITS + (np.array(support.diagnosed) >= _MANY_CASES)
        known["hazards"] = np.maximum.accumulate(significant(hazards, digits)).tolist()
    if saved["profiles"]:
        known["profiles"] = rounding.rounded(np.array(saved["profiles"]), decimals).tolist()
    if scale := saved.get("score_scale"):
        slopes = significant(scale["slopes"] * scales, _DIGITS).tolist()
        known["score_scale"] = _undeclared(scale, min_cell) | {"slopes": slopes}
    centres, scales = np.append(centres, 0), np.append(scales, 1)  # and the adjusted score
    if modifiers := saved.get("modifiers"):
        terms, _, own = _restandardised(modifiers["terms"], support, min_cell, {})
        centres, scales = np.pad(centres, (0, len(own))), np.append(scales, own)
        shift = equation(modifiers["shift"], centres, scales)
        known["modifiers"] = modifiers | {"terms": terms, "shift": shift}
    if saved.get("case_share"):
        share = midpoint(support.cases, min_cell) / midpoint(support.people, min_cell)
        known["case_share"] = float(significant(share, _DIGITS))
    if uncertainty := saved.get("uncertainty"):
        for at, tally in support.tallies.items():
            scales[at] *= tally.error_to_middle(min_cell, by_controls=not saved["hazards"])
        covariance = _covariance(np.array(uncertainty["covariance"]), scales, support, min_cell)
        known["uncertainty"] = {"covariance": covariance}
    rest = {name: each for name, each in saved.items() if name not in (*known, "support")}
    return _undeclared(rest, min_cell) | known


def _support(saved: Saved, min_cell: int) -> Support:
    support = TypeAdapter(Support).validate_python(saved["support"]) if "support" in saved else None
    if support is None or support.min_cell < min_cell:
        raise PolyGeniusError(
            f"The model {saved['name']!r} cannot be shared: a term of it may rest on fewer than "
            f"{min_cell} people. Fit it again with `min_cell={min_cell}`.",
            "a model cannot be shared",
        )
    return support


def _is_shared(saved: Saved) -> bool:
    numbers = [x for each in saved["equations"].values() for x in each["coefficients"]]
    return rounding.are_rounded(np.array([*numbers, *saved["hazards"]]))


def _restandardised(
    terms: list[Saved], support: Support, min_cell: int, tallies: dict[int, Tally]
) -> tuple[list[Saved], np.ndarray, np.ndarray]:
    """The terms with rounded means and SDs, and how far each centre and scale has moved.

    An exact z is ``centre + scale × z`` of the rounded term.
    """
    mean, sd = (np.array([term[name] for term in terms], float) for name in ("mean", "sd"))
    people, ones = support.people, np.round(mean * support.people)
    with np.errstate(all="ignore"):
        # The mean of a 0/1 term is a count over the people, and its SD follows from that.
        spread = mean * (1 - mean) / sd**2
        is_share = np.isclose(spread, 1, 1e-9) | np.isclose(spread, 1 - 1 / people, 1e-9)
        rarer = midpoint(np.minimum(ones, people - ones), min_cell) / midpoint(people, min_cell)
        rarer = significant(rarer, _DIGITS)
        share = rounding.rounded(
            np.where(mean > 0.5, 1 - rarer, rarer), rounding.decimals_of(rarer, _DIGITS)
        )
        moments = [
            tallies[at].moments(min_cell) if at in tallies else (0, 1) for at in range(len(sd))
        ]
        moved, stretched = np.reshape(moments, (-1, 2)).T * sd
        new_sd = significant(np.where(is_share, np.sqrt(share * (1 - share)), stretched), _DIGITS)
    new_mean = rounding.rounded(mean + moved, rounding.decimals_of(new_sd, _DIGITS))
    new_mean = np.where(is_share, share, new_mean)
    rounded = [
        _undeclared(term, min_cell) | {"mean": float(centre), "sd": float(scale)}
        for term, centre, scale in zip(terms, new_mean, new_sd, strict=True)
    ]
    return rounded, (new_mean - mean) / sd, new_sd / sd


def _undisguised(saved: Saved, name: str, support: Support, min_cell: int) -> Saved:
    """An equation whose intercept and coefficients tell no count."""
    exact, is_logistic = saved["equations"][name], name == "logistic"
    intercept, slopes = exact["intercept"], list(exact["coefficients"])
    for at, tally in support.tallies.items():
        level, slope = tally.line_to_middle(min_cell, by_controls=is_logistic)
        intercept, slopes[at] = intercept + level, slopes[at] + slope
    level = _odds_moved(saved, support, min_cell) * is_logistic
    return {"intercept": intercept + level, "coefficients": slopes}


def _odds_moved(saved: Saved, support: Support, min_cell: int) -> float:
    """An intercept tells the odds of being a case, unless it was moved to a prevalence."""
    if saved.get("sampling") == "case_control" and saved.get("prevalence"):
        return 0.0
    cases, controls = to_midpoint([support.cases, support.people - support.cases], min_cell)
    return float(np.log(cases / controls))


def _covariance(exact: np.ndarray, scales: np.ndarray, support: Support, min_cell: int) -> Any:
    """The variance of a log level is close to 1 / cases, and two levels share the later one's."""
    cases = np.array(support.diagnosed or [support.cases])
    later, levels = np.maximum.outer(cases, cases), len(cases)
    scales = np.append(np.ones(levels), scales)
    shared = exact * np.outer(scales, scales)
    change = 1 / np.maximum(midpoint(later, min_cell), 1) - 1 / np.maximum(later, 1)
    shared[:levels, :levels] += change * (np.minimum.outer(cases, cases) > 0)
    return significant(shared, _DIGITS).tolist()


def _undeclared(value: Any, min_cell: int) -> Any:
    """A whole number is a count, and any other keeps three digits."""
    if isinstance(value, dict) and "equations" in value and "covariates" in value:
        return shared_model(value, min_cell)
    if isinstance(value, dict):
        return {
            name: each if name in _AS_THEY_ARE else _undeclared(each, min_cell)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return [_undeclared(each, min_cell) for each in value]
    if isinstance(value, float):
        return float(significant(value, _DIGITS))
    return rounding.round_down(value, min_cell) if type(value) is int else value
