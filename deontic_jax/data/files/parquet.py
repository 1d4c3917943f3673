"""The rows of a Parquet file, in the types that JSON has."""

import io
import json
from collections.abc import Iterator
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.rows import Row
from deontic_jax.data.files.source import Content, Source
from deontic_jax.errors import InputError


def read_parquet(content: Content, source: Source, columns: Columns) -> Iterator[Row]:
    for number, record in enumerate(_records(content, source.name), 1):
        yield columns.row(f"{source.name}, item {number}", record)


def _records(content: Content, name: str) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    is_stored = isinstance(content.file, io.BufferedReader) and content.file.seekable()
    stream = content.file if is_stored else io.BytesIO(content.readall())
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_expansion(name, stream.seek(0, 2), sum(g.total_byte_size for g in groups))
        notes = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = notes.get("info", {}).get("features")
        for batch in file.iter_batches(256, use_threads=False):
            yield from (_plain(record, features) for record in batch.to_pylist())
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: a damaged Parquet file ({error}). Copy it again.") from None


def _plain(value: Any, feature: Any) -> Any:
    """Hugging Face stores a class as its number, and 0 may well stand for "complies"."""
    if isinstance(value, list | tuple):
        inner = feature[0] if type(feature) is list else (feature or {}).get("feature")
        return [_plain(item, inner) for item in value]
    feature = feature if type(feature) is dict else {}
    if isinstance(value, dict):
        return {key: _plain(item, feature.get(key)) for key, item in value.items()}
    if type(value) is int and value < len(names := feature.get("names", ())) and names:
        return names[value] if value >= 0 else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, str | int | float | None) else str(value)
