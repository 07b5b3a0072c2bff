import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mihari.batch import task_file
from mihari.batch.task_file import TaskFile
from mihari.words import MihariError


@pytest.fixture
def read(tmp_path):
    def read(name, content, template="", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return TaskFile(path, template, encoding).read()

    return read


@pytest.mark.parametrize(
    ("name", "content", "template", "prompts"),
    [
        ("a.txt", '\ufeffOne, two\r\n\r\n "Three"; 4 \r\n', "", ["One, two", '"Three"; 4']),
        ("a.txt", "a\u2028b\rc\x1a", "", ["a\u2028b", "c"]),
        ("a.txt", "007\n{x}\n", "Find {line} {{now}}", ["Find 007 {now}", "Find {x} {now}"]),
        ("a.txt", "id\tPrompt\n1\tOne, two\n", "", ["One, two"]),
        ("a.txt", "Title\norder\n7\n", "Find {order}", ["Find 7"]),
        ("a.csv", "```csv\norder\n7\n```\n", "Find {order}", ["Find 7"]),
        ("a.txt", "~~~\nprompt,id\nOne,1\n~~~", "", ["One"]),
        ("a.txt", "```text\nRun ```ls```\n```\n", "", ["Run ```ls```"]),
        ("tasks", '{"prompt": "One"}\n', "", ["One"]),
        ("a.csv", 'prompt\nOne, two\n"3, ""4"""\n,,\n', "", ["One, two", '3, "4"']),
        ("a.CSV", "Night run;\n;\n PROMPT ;id\nOne, two;1\n;\nThree;2", "", ["One, two", "Three"]),
        ("a.csv", "sep=:\nid:prompt\n1:a;b,c\n", "", ["a;b,c"]),
        ("a.csv", 'id,prompt\r\n1,"One\r\ntwo"\r\nid,prompt\r\n2,3\r\n', "", ["One\ntwo", "3"]),
        ("a.csv", "prompt,x,x\nOne\nTwo,1,2,,\n", "", ["One", "Two"]),
        ("a.tsv", "Order ID\tnote\n0042\t\n", "{order_id}{note?}", ["0042"]),
        ("a.csv", "注文番号,ＩＤ\n００７,1\n", "{注文番号}を{id}", ["００７を1"]),
        ("a.csv", "a.b,c\n{c},2\n", "{a.b} {c}", ["{c} 2"]),
        ("a.jsonl", '"One"\n\n{"Prompt": "Two", "x": null}\n', "", ["One", "Two"]),
        ("a.jsonl", '{"n": 1.10, "id": [1, true]}', "{n} {id}", ["1.10 [1, true]"]),
    ],
)
def test_files_as_people_save_them(read, name, content, template, prompts):
    assert read(name, content, template) == prompts


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(read, encoding):
    text = "prompt\t番号\n注文を探す\t1\n"
    assert read("a.txt", text, encoding=encoding) == ["注文を探す"]
    with pytest.raises(MihariError, match=r"can't be decoded as utf-8.*as in cp932"):
        read("a.txt", text.encode(encoding))


@pytest.mark.parametrize(
    ("name", "content", "template", "message"),
    [
        ("a.txt", " \n", "", "no tasks"),
        ("a.csv", "prompt\n", "", "no tasks"),
        ("a.csv", ",,\n", "", "no tasks"),
        ("a.xlsx", "PK", "", "workbook"),
        ("a.csv", "Title\norder;name\n1;x\n", "", "Line 2 .* only: order, name.*Look up {order}"),
        ("a.csv", "One, two\nThree\n", "", r"save the file as \.txt"),
        ("a.csv", "order\n1\n", "{order.__class__}", "no column named order.__class__"),
        ("a.csv", "order\n1\n", "Look it up", "must name a column"),
        ("a.csv", "prompt,Prompt\na,b\n", "", "two columns named prompt"),
        ("a.csv", "id,prompt\n1,a\n2,b, c\n", "", "Line 3 has 3 cells, and the header has 2"),
        ("a.csv", "id,prompt\n1\n", "", "Line 2 has 1 cells"),
        ("a.csv", 'id,prompt\n1,"a\nb"\n2,"c\n3,d\n', "", "Line 4 has a quotation mark"),
        ("a.csv", "id,prompt\n1,\n", "", "Line 2 has nothing under prompt"),
        ("a.csv", "id,sum\n1,\n", "{id} {sum}", r"nothing under sum.*\{sum\?\}"),
        ("a.csv", "id,sum\n1,2\n合計,2\n", "{id}", "Line 3 looks like a total"),
        ("a.csv", "prompt\na\nsay, prompt, b\nc\n", "", "Line 1 and line 3 could each be"),
        ("a.jsonl", '{"prompt": "a"}\n{"prompt": \n', "", "Line 2 is not a JSON object"),
        ("a.jsonl", '{"prompt": "a"}\n{"id": 2}\n', "", "Line 2 has no column named prompt"),
        ("a.jsonl", '{"prompt":' + "[" * 100_000, "", "Line 1 is not a JSON object"),
        ("a.txt", "x\n" * 20_001, "", "20,000 tasks"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_gets_a_message(read, name, content, template, message):
    with pytest.raises(MihariError, match=message):
        read(name, content, template)


def test_sizes_paths_and_encodings_are_checked(read, tmp_path, monkeypatch):
    assert read("a.csv", "id,prompt\n1," + "x" * 200_000) == ["x" * 200_000]
    for path in (tmp_path, tmp_path / "missing.txt"):
        with pytest.raises(MihariError, match=path.name):
            TaskFile(path).read()
    with pytest.raises(MihariError, match="hex is not an encoding"):
        read("a.txt", b"00", encoding="hex")
    with pytest.raises(MihariError, match="line 3 is longer than the limit of 5 million"):
        read("a.txt", "ok\n\n" + "x" * 5_000_001)
    monkeypatch.setattr(task_file, "LARGEST_FILE", 100)
    with pytest.raises(MihariError, match="larger than the limit"):
        read("a.txt", "x" * 101)
    with pytest.raises(MihariError, match="prompts come to more"):
        read("a.txt", "x" * 60, "{line}{line}")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('a0注 ,;\t|"\n{}').map(lambda text: f"<{text}>"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([["prompt"], ["id", "prompt"], ["prompt", "id"]]),
)
def test_whatever_a_csv_writer_saves_is_read_back(read, prompts, separator, columns):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, restval="1", delimiter=separator)
    writer.writeheader()
    writer.writerows({"prompt": prompt} for prompt in prompts)
    assert read("a.csv", text.getvalue()) == prompts
