"""Text that a spreadsheet would run as a formula."""

import re

_FORMULA = re.compile(r"[\t\r]|[\s\x00\ufeff]*[=+\-@＝＋－＠]")
# A spreadsheet that is set to another separator starts a cell within ours. There a sign counts
# only before a call, so that ";-)" and the dashes of a list stay as they are.
_INNER_FORMULA = re.compile(r'(?<=[,;\t\r\n])(?="?(=|[+\-@][^,;\t\r\n]*?(\w\(|\|)))')
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")


def defused(text: str) -> str:
    """An apostrophe makes a spreadsheet show a formula instead of running it."""
    mark = "'" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else ""
    return mark + _INNER_FORMULA.sub("'", text)
