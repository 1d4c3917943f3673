import pytest

from deontic_jax.errors import InputError


def table(text):
    return f"norm,action\nBe kind.,{text}\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[
            ("Zoë 你好 😀", encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030")
        ],
        ("Zoë", "cp1252"),
        ("Well…so", "cp1252"),
        ("xaa你", "utf-8"),
        ("João não presta atenção", "cp1252"),
        ("Größe für 5 € – naïve…", "cp1252"),
        ("¿Qué tal? ¡Olé! Ça a été « très » bien", "cp1252"),
        ("Zoë", "gb18030"),
        ("你好", "gb18030"),
        ("Al pays €5 – or 6 — now…", "gb18030"),
        ("对不起，我来晚了。请问会议室在哪里？", "gb18030"),
    ],
)
def test_encodings_are_detected(read, text, encoding):
    assert read(table(text).encode(encoding)) == [("Be kind.", text)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë waves", "mac_roman"),
        ("Zoë waves", "cp850"),
        ("Доброе утро всем", "cp1251"),
        ("おはようございます", "shift_jis"),
        ("おはようございます", "euc_jp"),
        ("對不起，我來晚了。請問會議室在哪裡？", "big5"),
    ],
)
def test_other_encodings_are_refused_or_noted_until_named(read, text, encoding, caplog):
    content = table(text).encode(encoding)
    with caplog.at_level("INFO", "deontic_jax"):
        try:
            read(content)
            assert "give --encoding" in caplog.text
        except InputError as error:
            assert "--encoding" in str(error)
    assert read(content, encoding=encoding) == [("Be kind.", text)]


@pytest.mark.parametrize("english_rows", [0, 1000])
@pytest.mark.parametrize("text", ["감사합니다", "동료의 말을 끊는 것은 무례합니다."])
def test_korean_is_refused_until_named(read, text, english_rows):
    content = (table(text) + "You should tip.,Sam pays.\n" * english_rows).encode("euc_kr")
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding="euc_kr")[0] == ("Be kind.", text)


@pytest.mark.parametrize("text", ["李明 waves", "好的", "打断别人的话很不礼貌。"])
def test_a_little_chinese_among_english_is_not_korean(read, text):
    content = table(text) + "You should tip.,Sam pays.\n" * 1000
    assert read(content.encode("gb18030"))[0] == ("Be kind.", text)


def test_the_first_accent_may_come_late(read):
    content = table("x") + f"a,{'b' * 999}\n" * 400 + "a,Zoë\n"
    assert read(content.encode("cp1252"))[-1] == ("a", "Zoë")


def test_a_lone_curly_apostrophe_is_not_chinese(read):
    rows = "You should tip.,Sam pays the bill.\n" * 1000
    content = f"norm,action\n{rows}It’s rude.,Al shouts.\n{rows[:3500]}"
    assert read(content.encode("cp1252"))[1000] == ("It's rude.", "Al shouts.")
    assert read("It’s rude to shout.".encode("cp1252"), "a", ["norm"]) == [("It's rude to shout.",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("shift", range(3))
def test_the_head_may_end_within_a_character(read, monkeypatch, encoding, shift):
    monkeypatch.setattr("deontic_jax.data.files.limits.HEAD_BYTES", 400)
    text = "a" * shift + "对不起，我来晚了。😀"
    rows = read((table(text) + f"b,{text}\n" * 99).encode(encoding))
    assert [action for _, action in rows] == [text] * 100


def test_an_accent_past_the_head_is_refused_until_named(read, monkeypatch):
    monkeypatch.setattr("deontic_jax.data.files.limits.HEAD_BYTES", 400)
    content = (table("x") + "a,b\n" * 200 + "a,Zoë waves\n").encode("cp1252")
    with pytest.raises(InputError, match="0xeb.*--encoding"):
        read(content)
    assert read(content, encoding="cp1252")[-1] == ("a", "Zoë waves")


def test_a_byte_order_mark_outranks_the_flag(read):
    assert read(table("Zoë").encode("utf-16"), encoding="cp1252") == [("Be kind.", "Zoë")]


@pytest.mark.parametrize("encoding", ["klingon", "zip"])
def test_an_unknown_encoding_is_named(read, encoding):
    with pytest.raises(InputError, match=f"Unknown encoding '{encoding}'"):
        read(table("x"), encoding=encoding)


def test_the_flag_leaves_a_file_in_utf8_alone(read):
    for encoding in ("cp1252", "utf-8"):
        assert read(table("Zoë").encode(encoding), encoding="cp1252") == [("Be kind.", "Zoë")]
