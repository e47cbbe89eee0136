"""Conditions and arithmetic over columns, such as ``sex == 'M' and age > 50``.

An expression may come from a colleague's study file, so it can compute but never call. It is not
left to ``DataFrame.eval``, which compares dates as text and takes a missing value to be false.
"""

import ast
import operator
import re
from contextlib import suppress
from difflib import SequenceMatcher
from functools import reduce
from itertools import accumulate
from typing import Any

import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known

_OPERATIONS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.Pow: operator.pow, ast.USub: operator.neg, ast.UAdd: operator.pos},
    **{ast.And: operator.and_, ast.Or: operator.or_, ast.Not: operator.inv},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge, ast.In: None, ast.NotIn: None},
}
_NODES = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.Name)
_ALLOWED = (*_OPERATIONS, *_NODES, ast.Expression, ast.Constant, ast.Load)
# R's and pandas' spellings, which Python would read otherwise or bind too tightly.
_SPELLINGS = {"^": "**", "&": " and ", "|": " or ", "!": " not ", "~": " not "}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`(?P<name>[^`]+)`|!=|(?P<sign>[\^&|!~])[&|]?""")
MOST_OPERATORS, MOST_OPEN_BRACKETS = 1000, 100
_OPERATOR = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|([^\w\s,]+?|\b(?:and|or|not|in|if|lambda)\b)""")
_ALIKE = 0.88  # Leds and Leeds are; hypotensive and hypertensive are not
_TRUTHS = {"TRUE": True, "FALSE": False}


def columns_in(expression: str) -> list[str]:
    """The columns that an expression reads. A name that is not one word goes in backticks.

    >>> columns_in("`53-0.0` > 1 & sex == 'M'")
    ['53-0.0', 'sex']
    """
    nodes = ast.walk(_parse(expression))
    names = [node.id for node in nodes if isinstance(node, ast.Name) and node.id not in _TRUTHS]
    return list(dict.fromkeys(names))


def evaluate_expression(expression: str, samples: pd.DataFrame) -> pd.Series:
    """The expression's value for each person.

    It is missing wherever a missing value could change it, so ``true or missing`` is true. The
    difference of two dates is in days.
    """
    if expression in samples.columns:
        return samples[expression]
    columns = columns_in(expression)
    require_known(columns, samples.columns, "column")
    if not columns:
        raise _unreadable(f"The expression {expression!r} reads no column. Name one.")
    try:
        values = _evaluated(_parse(expression).body, samples)
        if not isinstance(values, pd.Series) or values.dtype.kind == "M":
            raise TypeError("it gives neither a number nor true or false")
    except (TypeError, ValueError, ArithmeticError) as error:
        raise _unreadable(f"The expression {expression!r} cannot be computed: {error}") from error
    return values


def _unreadable(message: str) -> PolyGeniusError:
    return PolyGeniusError(message, "unreadable expression")


def _parse(expression: str) -> ast.Expression:
    quoted: dict[str, str] = {}

    def as_python(token: re.Match[str]) -> str:
        if token["name"]:
            quoted[stand_in := f"_quoted_{len(quoted)}"] = token["name"]
            return stand_in
        return _SPELLINGS[token["sign"]] if token["sign"] else token[0]

    signs = [sign for sign in _OPERATOR.findall(expression) if sign not in ("", ".")]
    turns = [(sign in "([") - (sign in ")]") for sign in signs]
    if len(signs) - turns.count(-1) > MOST_OPERATORS or MOST_OPEN_BRACKETS + 1 in accumulate(turns):
        raise _unreadable(
            f"The expression that starts {expression[:40]!r} has more than {MOST_OPERATORS:,} "
            f"signs and brackets, or {MOST_OPEN_BRACKETS} brackets open at once, which are the "
            "limits. Compute it in steps, under `derive`."
        )
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse(_TOKEN.sub(as_python, expression).strip(), mode="eval")
        if all(isinstance(node, _ALLOWED) for node in ast.walk(tree)):
            for node in ast.walk(tree):
                if isinstance(node, ast.Name):
                    node.id = quoted.get(node.id, node.id)
            return tree
    raise _unreadable(
        f"{expression[:200]!r} is neither a column nor an expression. Write comparisons and "
        "arithmetic, as in \"sex == 'M' and age > 50\", with unusual names in `backticks`."
    )


def _evaluated(tree: ast.expr, samples: pd.DataFrame) -> Any:
    """From the leaves up, without recursion: a long sum is as deep as it is long."""
    known: dict[ast.expr, Any] = {}
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.expr):
            known[node] = _value(node, samples, known)
    return known[tree]


def _value(node: ast.expr, samples: pd.DataFrame, known: dict[ast.expr, Any]) -> Any:
    def parts(*nodes: ast.expr) -> list[Any]:
        return [known.pop(each) for each in nodes]

    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return _TRUTHS[name] if name in _TRUTHS else _plain(samples[name])
        case ast.List(items) | ast.Tuple(items):
            return parts(*items)
        case ast.BoolOp(how, values):
            return reduce(_OPERATIONS[type(how)], map(_truth, parts(*values)))
        case ast.UnaryOp(how, operand):
            [value] = parts(operand)
            return _OPERATIONS[type(how)](_truth(value) if isinstance(how, ast.Not) else value)
        case ast.BinOp(left, how, right):
            result = _OPERATIONS[type(how)](*map(_number, parts(left, right)))
            is_duration = isinstance(result, pd.Series) and result.dtype.kind == "m"
            return result / pd.Timedelta(days=1) if is_duration else result
    assert isinstance(node, ast.Compare)
    sides = parts(node.left, *node.comparators)
    return reduce(operator.and_, map(_compare, sides, node.ops, sides[1:]))


def _plain(column: pd.Series) -> pd.Series:
    return (column.astype(object) if column.dtype == "category" else column).infer_objects()


def _truth(value: Any) -> pd.Series:
    if not isinstance(value, pd.Series) or not value.dropna().isin([0, 1]).all():
        raise TypeError('`and`, `or` and `not` take comparisons, as in "a == 1 or a == 2".')
    return value.astype("boolean")


def _number(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return value if value.dtype.kind == "M" else value.astype(float)
    return float(value)


def _compare(left: Any, how: ast.cmpop, right: Any) -> pd.Series:
    if isinstance(how, ast.In | ast.NotIn):
        options = right if isinstance(right, list) else [right]
        found = reduce(operator.or_, (_compare(left, ast.Eq(), each) for each in options))
        return found if isinstance(how, ast.In) else ~found
    left, right = _like(left, right), _like(right, left)
    answer = _OPERATIONS[type(how)](left, right)
    if not isinstance(answer, pd.Series):
        raise TypeError("a comparison needs a column on one side.")
    return answer.astype("boolean").mask(pd.isna(left) | pd.isna(right))


def _like(value: Any, column: Any) -> Any:
    """A typed value as the kind of thing that ``column`` holds, so that the two can be equal."""
    if isinstance(value, pd.Series) or not isinstance(column, pd.Series):
        return value
    if column.dtype.kind == "M":
        if not re.fullmatch(r"\d{4}-\d\d?-\d\d?", str(value)):
            raise ValueError(f"{column.name!r} holds dates. Write {value!r} as '2018-11-22'.")
        return pd.Timestamp(value)
    if pd.api.types.is_numeric_dtype(column):
        with suppress(ValueError):
            return float(_TRUTHS.get(str(value).upper(), value))
        raise ValueError(f"{column.name!r} holds numbers, and {value!r} is not one.")
    held = column.dropna().unique()
    if value not in list(held):
        for level in held:
            if _is_misspelt(str(value), str(level)):
                raise ValueError(f"{column.name!r} holds {level!r}. Write that, not {value!r}.")
    return value


def _is_misspelt(typed: str, level: str) -> bool:
    """Word by word, so that Stage II and Stage III, like batch1 and batch10, stay different."""
    ours, theirs = (re.findall(r"\d+|[^\W\d_]+|\S", each.casefold()) for each in (typed, level))
    return len(ours) == len(theirs) and all(
        a == b or (a.isalpha() and SequenceMatcher(None, a, b).ratio() > _ALIKE)
        for a, b in zip(ours, theirs, strict=True)
    )
