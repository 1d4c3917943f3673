"""Which encoding some bytes are in.

General detectors always name a winner, and on a short file it is often wrong. Here a legacy
encoding is accepted only when it alone gives text that someone would write.
"""

import codecs
import re

_BYTE_ORDER_MARKS = {  # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]+")
# What other encodings look like when read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"""
      (?=[^\x00-\x7f]{0,3}[À-ÿ]) [^\x00-\x7f\xa0]{4,}  # whole words of accented letters
    | [a-zß-ÿ] [À-ÖØ-ÞŠŒŽŸ‘‚„¡¿]                       # a capital or an opening mark ends a word
    | [A-Za-z] [•™£¥§©®°±²³¹¼½¾] [a-z]                 # a symbol inside a word
    | ¡[®°±ª\xad] | ¢ã                                 # GB18030's quotes, dash, ellipsis and euro
    | [ƒ†‡ˆ‰˜¤¦¨¬¯¸]
    """,
    re.VERBOSE,
)


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark declares."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def unmarked_utf16(head: bytes) -> str | None:
    """Without a mark, UTF-16 shows in the zero bytes beside its ASCII characters."""
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) <= len(head) // 20 or min(even, odd) > max(even, odd) // 4:
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def legacy_encoding(sample: bytes) -> str | None:
    """Windows-1252 or GB18030, if exactly one fits a sample that is not UTF-8."""
    fits = {"cp1252": _is_western(sample), "gb18030": _is_chinese(sample)}
    fitting = [name for name, fit in fits.items() if fit]
    return fitting[0] if len(fitting) == 1 else None


def utf8_share(sample: bytes) -> float:
    """How much of a sample's non-ASCII content is UTF-8, as where two files were joined."""
    runs = _NON_ASCII_RUN.findall(sample)
    valid = (run for run in runs if run.decode("utf-8", "ignore").encode() == run)
    return sum(map(len, valid)) / max(sum(map(len, runs)), 1)


def _is_western(sample: bytes) -> bool:
    text = _decoded(sample, "cp1252")
    tolerated = len(_NON_ASCII_RUN.findall(sample)) // 20
    return bool(text) and not utf8_share(sample) and len(_NOT_WESTERN.findall(text)) <= tolerated


def _is_chinese(sample: bytes) -> bool:
    if utf8_share(sample) > 0.5:  # The two bytes of an accented letter also spell a hanzi.
        return False
    text = _decoded(sample, "gb18030")
    codes = [character.encode("gb18030") for character in text if not character.isascii()]
    hanzi_rows = [code[0] for code in codes if len(code) == 2 and code[0] >= 0xB0]
    # Korean's EUC-KR passes for everyday hanzi, but fills only the first half of their rows.
    korean = len(hanzi_rows) >= 10 and max(hanzi_rows) <= 0xC8
    return bool(codes) and not korean and sum(map(_is_everyday, codes)) >= 0.8 * len(codes)


def _is_everyday(code: bytes) -> bool:
    """Whether a GB18030 code is punctuation, a Latin letter, an emoji or a frequent hanzi."""
    if len(code) == 4 or code == "–".encode("gb18030"):
        return True
    row, column = code
    return column >= 0xA1 and (row in (0xA1, 0xA2, 0xA3, 0xA8) or 0xB0 <= row <= 0xD7)


def _decoded(sample: bytes, encoding: str) -> str:
    """The sample's text, or "" if it has none. The sample may end within a character."""
    try:
        return codecs.getincrementaldecoder(encoding)().decode(sample)
    except UnicodeDecodeError:
        return ""
