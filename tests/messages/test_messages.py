"""The language files against each other, and against the source."""

import ast
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest

import bpnn
from bpnn.messages import ENGLISH, Message, listed
from bpnn.names import LANGUAGES
from bpnn.playground.table.training import FORM_OPTIONS

SOURCE = Path(bpnn.__file__).parent


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def uses():
    """The key and the names of the values, wherever the source spells a key out."""
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            named = isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("Message", "say")
            if named and isinstance(node.args[0], ast.Constant) and "." in node.args[0].value:
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_a_language_has_every_key_and_asks_for_no_other_values(language):
    assert language.templates.keys() == ENGLISH.templates.keys()
    strays = [key for key, text in language.templates.items() if fields(text) - fields(ENGLISH.templates[key])]
    assert strays in ([], ["note.quoted"])  # which has a value for each language of format 1


def test_every_message_in_the_source_has_its_template_and_its_values():
    for key, given in uses():
        assert None in given or fields(ENGLISH.templates[key]) <= given, key


def test_every_template_is_used():
    """Some keys are put together from a section and a word, so only the word is looked for."""
    text = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.*") if path.suffix in (".py", ".js", ".html"))
    words = {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)}
    labels = {f"table_{name}" for name in FORM_OPTIONS}
    assert {f"playground.{label}" for label in labels} <= ENGLISH.templates.keys()
    words |= labels
    assert [key for key in ENGLISH.templates if words.isdisjoint({(word := key.split(".")[1]), word[:-1]})] == []


def test_a_list_inside_a_message_is_translated_too():
    message = Message("name.unknown", what=Message("noun.column"), name="z", choices=listed("abcde", 2))
    assert str(message) == "There is no column 'z'. Choose from: a, b and 3 more."
    assert LANGUAGES["zh"].show(message) == "找不到列 'z'。可选：a、b 及另外 3 个。"


def test_braces_in_a_value_stay_as_they_are():
    assert str(listed(["{count}", "{0.__class__}"])) == "{count}, {0.__class__}"


def test_an_error_crosses_to_another_process_whole():
    error = pickle.loads(pickle.dumps(bpnn.BpnnError(Message("noun.column"))))
    assert (str(error), LANGUAGES["zh"].show(error.message)) == ("column", "列")
