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
        ("안녕하세요 반갑습니다 여러분", "euc_kr"),
        ("對不起，我來晚了。請問會議室在哪裡？", "big5"),
    ],
)
def test_other_encodings_are_refused_until_named(read, text, encoding):
    content = table(text).encode(encoding)
    with pytest.raises(InputError, match="line 2.*--encoding"):
        read(content)
    assert read(content, encoding=encoding) == [("Be kind.", text)]


def test_the_first_accent_may_come_late(read):
    content = table("x") + f"a,{'b' * 999}\n" * 400 + "a,Zoë\n"
    assert read(content.encode("cp1252"))[-1] == ("a", "Zoë")


@pytest.mark.parametrize("gap", [0, 400])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_mixed_encodings_are_refused(read, encodings, gap):
    first = table("é é é é é és") + f"a,{'b' * 999}\n" * gap
    with pytest.raises(InputError, match="--encoding"):
        read(first.encode(encodings[0]) + "a,Zoës\n".encode(encodings[1]))


def test_a_byte_order_mark_outranks_the_flag(read):
    assert read(table("Zoë").encode("utf-16"), encoding="cp1252") == [("Be kind.", "Zoë")]


@pytest.mark.parametrize("encoding", ["klingon", "zip"])
def test_an_unknown_encoding_is_named(read, encoding):
    with pytest.raises(InputError, match=f"Unknown encoding '{encoding}'"):
        read(table("x"), encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_may_be_named_without_its_byte_order(read, encoding):
    assert read(table("Zoë").encode(encoding), encoding="UTF16") == [("Be kind.", "Zoë")]


def test_an_encoding_forced_on_utf8_is_refused(read, caplog):
    assert read(table("Zoë").encode("cp1252"), encoding="cp1252") == [("Be kind.", "Zoë")]
    assert not caplog.text
    with pytest.raises(InputError, match="a.csv: it looks like UTF-8"):
        read(table("Zoë"), encoding="cp1252")
