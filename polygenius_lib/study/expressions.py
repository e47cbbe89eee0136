"""Conditions and arithmetic over columns, such as ``sex == 'M' and age > 50``."""

import ast
import re

import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known

# An expression may come from a colleague's study file, so it can compute but never call.
_ALLOWED = (
    *(ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple),
    *(ast.Name, ast.Constant, ast.Load, ast.boolop, ast.operator, ast.unaryop, ast.cmpop),
)
_QUOTED_NAME = re.compile(r"`([^`]+)`")


def columns_in(expression: str) -> list[str]:
    """The columns that an expression reads. A name that is not one word goes in backticks.

    >>> columns_in("`53-0.0` > 1 and sex == 'M'")
    ['53-0.0', 'sex']
    """
    try:
        nodes = list(ast.walk(ast.parse(_QUOTED_NAME.sub("0", expression).strip(), mode="eval")))
    except SyntaxError:
        nodes = []
    if not nodes or not all(isinstance(node, _ALLOWED) for node in nodes):
        raise PolyGeniusError(
            f"{expression!r} is neither a column nor an expression. Write comparisons and "
            "arithmetic, as in \"sex == 'M' and age > 50\", with unusual names in `backticks`.",
            "unreadable expression",
        )
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    return list(dict.fromkeys([*_QUOTED_NAME.findall(expression), *names]))


def evaluate_expression(expression: str, samples: pd.DataFrame) -> pd.Series:
    """The expression's value for each person; missing where a column that it reads is missing."""
    if expression in samples.columns:
        return samples[expression]
    columns = columns_in(expression)
    require_known(columns, samples.columns, "column")
    try:
        values = samples[columns].dropna().eval(expression, engine="python")
    except (TypeError, ValueError, NotImplementedError) as error:
        raise PolyGeniusError(
            f"The expression {expression!r} cannot be computed ({error}). Compare numbers with "
            "numbers, and text with quoted text.",
            "unreadable expression",
        ) from error
    if not isinstance(values, pd.Series):
        raise PolyGeniusError(
            f"The expression {expression!r} reads no column. Name one.", "unreadable expression"
        )
    if pd.api.types.is_bool_dtype(values):
        values = values.astype("boolean")
    return values.reindex(samples.index)
