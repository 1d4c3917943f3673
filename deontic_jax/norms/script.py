"""Whether a text is written in the alphabet of English, the only language that is judged."""

import unicodedata


def is_latin(text: str) -> bool:
    """True also with a name or a quotation in another script, up to a fifth of the letters."""
    if text.isascii():
        return True
    letters = [c for c in unicodedata.normalize("NFKC", text) if c.isalpha()]
    foreign = sum(not unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return 5 * foreign <= len(letters)
