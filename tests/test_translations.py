"""The Japanese catalog against the source, and the command line in Japanese."""

import ast
import json
import re
from functools import cache
from pathlib import Path

import pytest
from rich.cells import cell_len

from mihari import places, settings, words
from mihari.supervisor import control
from tests.support.journals import approval, parked

SOURCE = Path(words.__file__).parent
CATALOG = places.resource("translations", "ja.json").read_text(encoding="utf-8")
JAPANESE = json.loads(CATALOG)
KANA_OR_KANJI = re.compile("[ぁ-ヿ一-鿿]")


def error_classes(trees):
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    found, names = [], {"MihariError"}
    while more := [
        each
        for each in classes
        if each not in found and any(ast.unparse(base) in names for base in each.bases)
    ]:
        found += more
        names |= {each.name for each in more}
    return found


def calls_in(tree, names):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if call.args and ast.unparse(call.func) in names]


@cache
def first_arguments():
    """Each place that makes a sentence, and its template's node."""
    trees = {file: ast.parse(file.read_text(encoding="utf-8")) for file in SOURCE.rglob("*.py")}
    del trees[SOURCE / "words.py"]
    errors = error_classes(trees.values())
    own_wording = [each for each in errors if calls_in(each, {"super().__init__"})]
    makers = {"tr", "say", "MihariError"} | {e.name for e in errors if e not in own_wording}
    makers |= {f"{module}.{name}" for module in ("words", "report", "control") for name in makers}
    found = []
    for file, tree in trees.items():
        calls = calls_in(tree, makers)
        for each in own_wording:
            calls += calls_in(each, {"super().__init__"}) if each in tree.body else []
        found += [(f"{file.relative_to(SOURCE)}:{call.lineno}", call.args[0]) for call in calls]
    return found


def test_every_template_is_a_literal():
    passed_on = re.compile(r"\w+\.error\.text")  # Another process's error, raised again here.
    assert not [
        f"{place}: {ast.unparse(node)}"
        for place, node in first_arguments()
        if not isinstance(node, ast.Constant) and not passed_on.fullmatch(ast.unparse(node))
    ]


def test_the_catalog_has_each_template_and_no_other():
    used = {n.value: place for place, n in first_arguments() if isinstance(n, ast.Constant)}
    faults = [f"missing, {place}: {text}" for text, place in used.items() if text not in JAPANESE]
    faults += [f"stale: {text}" for text in JAPANESE if text not in used]
    assert not faults, "In resources/translations/ja.json:\n" + "\n".join(faults)


def test_each_translation_is_japanese_with_the_same_placeholders():
    placeholder, faults = re.compile(r"\{\w+\}"), []
    for english, japanese in JAPANESE.items():
        if set(placeholder.findall(english)) != set(placeholder.findall(japanese)):
            faults.append(f"other placeholders: {english}")
        if set(re.findall(r"--[a-z-]+", english)) != set(re.findall(r"--[a-z-]+", japanese)):
            faults.append(f"other options: {english}")
        prose = re.sub(r"\{\w+\}|%\w|Python", "", japanese)
        if re.search("[A-Za-z]", prose) and not KANA_OR_KANJI.search(prose):
            faults.append(f"still English: {english}")
        if re.search("[。、] ", japanese):
            faults.append(f"a space after punctuation: {english}")
    assert not faults, "\n".join(faults)
    assert json.dumps(JAPANESE, ensure_ascii=False, indent=2, sort_keys=True) + "\n" == CATALOG


def test_states_that_differ_have_different_words():
    statuses = ["Running", "Waiting", "Paused", "Done", "Stopped", "Halted", "Failed"]
    outcomes = ["pending", "ran", "failed", "denied", "blocked", "cancelled", "unknown"]
    for group in (statuses, outcomes):
        assert len({JAPANESE[word] for word in group}) == len(group)


def test_only_english_sentences_have_a_space_between_them():
    assert words.sentences("One.", None, words.say("Two.")) == "One. Two."
    assert words.sentences("一つ目。", "", "二つ目。") == "一つ目。二つ目。"


@pytest.mark.parametrize(
    ("setting", "variables", "desktop", "language"),
    [
        ("system", {"LANG": "ja_JP.UTF-8"}, [], "ja"),
        ("system", {"LANG": "ja_JP.UTF-8", "LC_MESSAGES": "en_GB"}, [], "en"),
        ("system", {"LC_MESSAGES": "en_GB", "LC_ALL": "ja_JP.eucJP"}, [], "ja"),
        ("system", {"LANGUAGE": "fr:ja:en", "LC_ALL": "fr_FR"}, [], "ja"),
        ("system", {"LANGUAGE": "", "LANG": "ja"}, [], "ja"),
        ("system", {"LANGUAGE": "ja", "LC_ALL": "C"}, [], "en"),
        ("system", {"LANG": "jam_JM"}, ["ja-JP"], "en"),
        ("system", {}, ["ja-Jpan-JP", "en-US"], "ja"),
        ("system", {}, [], "en"),
        ("en", {"LANG": "ja_JP.UTF-8"}, [], "en"),
        ("ja", {"LC_ALL": "C"}, [], "ja"),
    ],
)
def test_the_choice_of_language(monkeypatch, setting, variables, desktop, language):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert words.choose_language(setting, desktop) == language


def test_the_terminal_is_japanese_and_what_programs_read_is_not(mihari):
    settings.save(settings.Settings(language="ja"))
    ran = mihari("run", "demo:lookup", "Find order A-1042.", "--json")
    assert "中断（ループ）" in ran.err
    assert not KANA_OR_KANJI.search(ran.out)
    (journal,) = places.home().rglob("*.jsonl")
    recorded = journal.read_text(encoding="utf-8").replace("注文検索", "", 1)  # The demo's name.
    assert not KANA_OR_KANJI.search(recorded)

    parked("orders", approval())
    control.rename(parked("long", approval()), "とても長い名前の注文検索エージェント")
    rows = mihari("list").out.splitlines()
    gauges_end = [re.search(r"\d+/\d+", row).end() for row in rows]
    assert len({cell_len(row[:end]) for row, end in zip(rows, gauges_end, strict=True)}) == 1
    asked = [cell_len(row.partition("lookup の実行")[0]) for row in rows if "承認しますか" in row]
    assert len(asked) == 2
    assert asked[0] == asked[1]

    (places.home() / "settings.toml").write_text("language = ")
    assert "There is no session" in mihari("stop", "nothing").err
