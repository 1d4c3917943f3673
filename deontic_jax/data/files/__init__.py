"""The one reading layer for users' files: bytes, then text, then records, then rows."""

from deontic_jax.data.files.formats import read_rows
from deontic_jax.data.files.rows import Row, with_results
from deontic_jax.data.files.source import Source

__all__ = ["Row", "Source", "read_rows", "with_results"]
