"""Package metadata. `launch/constraints.txt` pins the versions that are tested."""

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="deontic-jax",
    version="0.1.0",
    description="Social norms in text, in JAX: judge actions, invert norms, tag dialogues.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=find_packages(include=["deontic_jax", "deontic_jax.*"]),
    package_data={"": ["py.typed", "*.csv", "*.jsonl", "*.txt", "*.md", "templates/*"]},
    entry_points={"console_scripts": ["deontic = deontic_jax.cli.main:main"]},
    install_requires=[
        "array-record",  # TFDS declares it for Linux only.
        "filelock>=4",
        "flax>=0.12",
        "huggingface-hub>=2.0",
        "importlib-resources",  # TFDS imports it without declaring it.
        "jax>=0.10",
        "jaxtyping",
        "jinja2",
        "lemminflect",
        "markdown-it-py>=3",
        "matplotlib>=3.11",
        "ml-collections>=1.0",
        "ml-dtypes",
        "numpy>=2",
        "openai",
        "openpyxl",
        "optax>=0.2.6",
        "orbax-checkpoint>=0.12.13",
        "pooch>=1.8",
        "protobuf",
        "py3langid>=0.4",
        "requests",
        "rich",
        "rouge-score",
        "sacrebleu",
        "safetensors",
        "scikit-learn",
        "scipy",
        "sentencepiece",
        "tensorboardX",
        "tensorflow-datasets>=4.9.10",
        "tokenizers",
        "transformers>=5",
        "universal-pathlib>=0.3",
    ],
    extras_require={
        "cuda": ["jax[cuda13]"],
        "cuda12": ["jax[cuda12]"],  # For drivers before 580, and for cards before Turing.
        "tpu": ["jax[tpu]"],
        "gcs": ["gcsfs"],
        "dev": [
            "build",
            "hypothesis",
            "mypy",
            "pytest",
            "pytest-xdist",
            "ruff",
            "setuptools>=70.1",
        ],
        "reference": ["torch>=2.10"],
        "benchmark": ["onnx", "onnxruntime", "onnxscript", "torch>=2.10"],
    },
)
