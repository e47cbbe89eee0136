import pickle

import pytest

from polygenius_lib import evaluate
from tests.evaluate import people

displays = pytest.mark.parametrize("show", [repr, evaluate.Evaluation._repr_html_])


@displays
def test_the_display_warns_exactly_when_the_reference_was_selected(show):
    assert "partly by luck" in show(evaluate.compare(people.study(), "case"))
    assert "luck" not in show(evaluate.compare(people.study(), "case", reference_model="strong"))


def test_names_stay_text_in_the_table_the_warning_and_the_diagnostics():
    names = ["<script>a</script>", "<img src=x>"]
    table = people.table().assign(site="<b>here</b>")
    table[names[0]] = table[names[1]] = table["strong"]
    page = evaluate.compare(
        people.study(table, names), {"<i>": "case"}, split_by="site"
    )._repr_html_()
    assert not any(tag in page for tag in ("<script", "<img", "<b>", "<i>"))
    assert page.count("&lt;img src=x&gt;") == 4


@displays
def test_a_long_result_shows_its_head_and_says_so(show):
    result = evaluate.profile(people.study(), "case")
    assert f"The first 20 of {len(result.results)} rows" in show(result)


def test_a_result_holds_nothing_per_person():
    assert len(pickle.dumps(evaluate.compare(people.study(), "case"))) < 8 * len(people.table())
