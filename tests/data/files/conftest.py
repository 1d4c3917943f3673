import pytest

from deontic_jax.data.files import Source, read_rows


@pytest.fixture
def read(tmp_path):
    """Saves some content as a file, and gives the text of the required columns in each row."""

    def read(content, name="a.csv", required=("norm", "action"), **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        rows = read_rows(Source(path, **options), required)
        return [tuple(map(row.text, required)) for row in rows]

    return read
