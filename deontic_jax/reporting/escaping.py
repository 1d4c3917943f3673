"""Keeps users' text text, in each format.

Jinja escapes HTML itself. Table libraries leave a pipe in Markdown and a leading bracket in LaTeX
as they are, and either one breaks the row.
"""

import re
import unicodedata

_JOINERS = "\u200c\u200d"  # Invisible, but part of the spelling in some scripts.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|#&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{
        character: f"{{{character}}}" for character in "[]*`"
    },  # Else `\\` or a ligature takes them.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "−": "$-$",
    **{  # pdfLaTeX has Greek letters only as symbols.
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
}


def plain(text: object) -> str:
    """One line, with control characters and overrides of direction spelled out."""
    line = " ".join(str(text).split())
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in line)


def markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", plain(text))


def latex(text: object) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in plain(text))
    return re.sub(r"-(?=-)", "-{}", escaped)
