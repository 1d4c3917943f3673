"""Small model-written files for the demo and the examples. README.md beside them lists them."""

from pathlib import Path

from deontic_jax.errors import InputError


def sample_path(name: str) -> Path:
    """The bundled file of that name, such as `house_rules.md`."""
    files = sorted(Path(__file__).parent.iterdir())
    samples = {path.name: path for path in files if path.suffix in (".csv", ".jsonl", ".md")}
    samples.pop("README.md", None)
    if name not in samples:
        raise InputError(f"There is no sample {name!r}. Choose from: {', '.join(samples)}.")
    return samples[name]
