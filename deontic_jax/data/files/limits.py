"""Bounds on input, far above real use, so that a wrong or hostile file is refused quickly."""

from deontic_jax.errors import InputError

CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 16_000_000  # Also bounds a row or a JSON object, however many lines it takes.
COLUMNS = 16_384  # As in Excel.
DIALOGUE_TURNS = 100_000
DOCUMENT_CHARACTERS = 4_000_000  # A document is parsed whole, in memory.
JSON_DEPTH = 64
CHUNK_CHARACTERS = 1 << 16
LINES_TO_HEADER = 50
HEAD_BYTES, PIPE_HEAD_BYTES = 1 << 20, 1 << 17  # What the encoding is told from.

# An archive may grow by the ratio, and a small one up to the allowance whatever its ratio.
ARCHIVE_RATIO = 500
ARCHIVE_ALLOWANCE_BYTES = 2_000_000
WORKBOOK_BYTES = 256_000_000  # A workbook is held in memory, so its size is bounded outright.
SHEET_CELLS = 50_000_000  # With the empty ones before a row's last, which take no room in the file.


def check(size: int, limit: int, what: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{what} than the limit of {limit:,} {remedy}.")


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(ARCHIVE_ALLOWANCE_BYTES, ARCHIVE_RATIO * packed_bytes):
        raise InputError(
            f"{name}: it unpacks to more than {ARCHIVE_RATIO} times its size, which is the limit. "
            "If you trust it, give its rows as an uncompressed CSV or JSON Lines file."
        )
