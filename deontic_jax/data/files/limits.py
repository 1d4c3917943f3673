"""Bounds on input, far above real use, so that a wrong or hostile file is refused quickly."""

CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 16_000_000  # Also bounds a row or a JSON object, however many lines it takes.
COLUMNS = 16_384  # As in Excel.
DIALOGUE_TURNS = 100_000
DOCUMENT_CHARACTERS = 4_000_000  # A document is parsed whole, in memory.
JSON_DEPTH = 64
LINES_TO_HEADER = 50

# An archive may grow by the ratio, and a small one up to the allowance whatever its ratio.
ARCHIVE_RATIO = 500
ARCHIVE_ALLOWANCE_BYTES = 2_000_000
WORKBOOK_BYTES = 256_000_000  # A workbook is held in memory, so its size is bounded outright.
SHEET_CELLS = 50_000_000  # With the empty ones before a row's last, which take no room in the file.
