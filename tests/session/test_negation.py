import pytest

from mihari.session.negation import opens_with_no


@pytest.mark.parametrize(
    "text",
    [
        *("n", "No, don't send it", "NO!", "nope", " «No» ", "Don’t", "do not send", "Not yet"),
        *("Please don't", "I don't think so", "Absolutely not", "Cancel that", "rejected", "ＮＯ"),
        *(
            "いいえ、送らないで",
            "いや、やめておく",
            "ダメです",
            "ﾀﾞﾒ",
            "送信しないでください",
            "まだ送らないで",
        ),
        *(
            "やめて",
            "キャンセルして",
            "中止",
            "ちょっと待って",
            "結構です",
            "それは不要です。",
            "ノー",
        ),
    ],
)
def test_a_no(text):
    assert opens_with_no(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "yes", "Yes, no need to ask again", "November", "north", "notes.txt", "Nobuko"),
        *("Stopwatch", "no@example.com", "I agree", "Please send it", "はい", "お願いします"),
        *("ノートに書いて", "はい、止めないで", "問題ありません", "大阪"),
    ],
)
def test_no_no(text):
    assert not opens_with_no(text)
