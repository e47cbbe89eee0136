"""The method, such as LDpred or clumping, that made each score."""

import re
from fnmatch import fnmatchcase

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.inputs.reader import Files
from polygenius_lib.settings.files import Reading, ScoreFile

ROLE = "methods"


def assign_methods(files: Files, origins: dict[str, tuple[ScoreFile, str]]) -> dict[str, str]:
    """Methods by the first rule that fits: the file's own, a table, a pattern, the file's name.

    ``origins`` has each score's entry in the study file and its file's name. For a score that is
    left out of the result, ``Study`` reads the method from its name.
    """
    rules = files.settings.methods
    listed = dict(rules.names)
    if rules.table:
        with files.carrying_on():
            table = files.table(rules.table, Reading(id="score"), ROLE)
            column = table.column(table.names.one("method"))
            table.ids.require_unique()
            files.used(table, ROLE, ["score", "method"])
            pairs = zip(table.ids.person.text().to_pylist(), column.text().to_pylist(), strict=True)
            listed = dict(pairs) | listed
    methods = {}
    for name, (how, stem) in origins.items():
        by_glob = (method for glob, method in listed.items() if fnmatchcase(name, glob))
        method = (
            how.method
            or listed.get(name)
            or next(by_glob, None)
            or _by_pattern(rules.pattern, name)
            or (stem if rules.source == "file" else None)
        )
        if method:
            methods[name] = method
        elif listed or rules.pattern:
            message = "No rule under `methods` fits this score."
            files.diagnostics.append(Diagnostic("method_unknown", message, name, "scores"))
    return methods


def _by_pattern(pattern: str | None, name: str) -> str | None:
    found = re.search(pattern, name) if pattern else None
    return found and found["method" if "method" in found.re.groupindex else 1]
