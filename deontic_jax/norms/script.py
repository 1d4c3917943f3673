"""Whether a text is written in the alphabet of English, the only language that is judged."""

import re
import unicodedata
from collections import Counter

# A Cyrillic letter that passes for a Latin one hides a word from the parser and from a model.
_LOOKALIKE = re.compile("[A-Za-z][\u0400-\u04ff]|[\u0400-\u04ff][A-Za-z]")


def is_latin(text: str) -> bool:
    """True also with a name or a quotation in another script, up to a fifth of the letters."""
    if text.isascii():
        return True
    latin = foreign = 0
    for character, count in Counter(text).items():
        for letter in filter(str.isalpha, unicodedata.normalize("NFKC", character)):
            if unicodedata.name(letter, "").startswith("LATIN"):
                latin += count
            else:  # A hanzi, a kana or a hangul block is a whole syllable.
                foreign += count * (2 if unicodedata.east_asian_width(letter) == "W" else 1)
    return 4 * foreign <= latin and not _LOOKALIKE.search(text)
