"""A message speaks of no interface but the one that shows it."""

import ast
import pickle
import re
from pathlib import Path

import pytest
from jargon import (
    NOT_FOR_ALL,
    NOT_FOR_PYTHON,
    NOT_FOR_THE_COMMAND,
    NOT_FOR_THE_PAGE,
)

import underprint as up
from underprint.cli import failures
from underprint.errors import Remedy
from underprint.web import problems

ROOT = Path(up.__file__).parent
# The interfaces word their own messages, and only the command trains and evaluates.
NOT_SHARED = {"cli", "web", "training", "evaluation", "errors.py"}
EXEMPT = {
    "pilot signs",  # a key's purpose
    "cannot be told from plain stylize",  # a documented value, which the page rewords
    # Only Python's callers can make these mistakes.
    "give exactly one of image= and data=",
    "is empty; give one, or None to go without",
    "is of type {}; pass str or None",
    "the name is of type {}; pass str or None",
}


def phrases(path):
    """Every string of several words that is not XML, with {} for what is filled in.

    Docstrings are left out, as is what only a programmer's ValueError says.
    """

    def inside(node):
        match node:
            case ast.Expr(ast.Constant()) | ast.Call(ast.Name("ValueError")):
                pass
            case ast.Constant(str(text)):
                yield text
            case ast.JoinedStr(parts):
                yield "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in parts)
                yield from (text for p in parts if hasattr(p, "conversion") for text in inside(p))
            case _:
                yield from (text for child in ast.iter_child_nodes(node) for text in inside(child))

    found = inside(ast.parse(path.read_bytes()))
    return [text for text in found if re.match(r"(?!<).*[a-z]{2} [a-z]{2}", text, re.DOTALL)]


def test_the_library_s_messages_and_notes_name_no_interface():
    files = [p for p in ROOT.rglob("*.py") if p.relative_to(ROOT).parts[0] not in NOT_SHARED]
    said = {text for path in files for text in phrases(path)}
    assert "only {} of the picture is left for the stamp" in said
    assert {text for text in said if NOT_FOR_ALL.search(text)} == EXEMPT


def test_the_page_s_own_text_has_no_jargon():
    said = [re.sub(r"<[^>]*>", " ", path.read_text("utf-8")) for path in ROOT.glob("web/page/*")]
    for path in ROOT.glob("web/static/js/**/*.js"):
        for quoted in re.findall(r'"([A-Z][a-z]+ [^"]*)"|`([A-Z“][^`]*)`', path.read_text("utf-8")):
            said.append(re.sub(r"\$\{.*?\}", "", "".join(quoted)))
    assert "Type the message to stamp" in said
    assert [text for text in said if NOT_FOR_THE_PAGE.search(text)] == []


@pytest.mark.parametrize("remedy", Remedy)
def test_each_interface_words_a_remedy_in_its_own_terms(remedy):
    error = up.InputError("the cause", remedy=remedy).within("a.png")
    in_command = failures.explain(error)[1]
    on_page = problems.Problem.model_validate_json(problems.explain(error).body).error
    assert str(error).endswith(remedy.value) and not NOT_FOR_PYTHON.search(str(error))
    assert in_command.endswith(failures.REMEDIES[remedy])
    assert not NOT_FOR_THE_COMMAND.search(in_command)
    assert on_page.startswith("a.png: the cause") and not NOT_FOR_THE_PAGE.search(on_page)


def test_an_error_keeps_its_data_in_another_process():
    error = up.InputError("it is taken", about="path", remedy=Remedy.REPLACE_SECRET)
    copy = pickle.loads(pickle.dumps(error))
    assert str(copy) == "it is taken, or overwrite the secret with replace=True"
    assert (copy.cause, copy.about, copy.remedy) == ("it is taken", "path", Remedy.REPLACE_SECRET)
    assert str(up.InputError("as it is", about="mask")) == "as it is"
