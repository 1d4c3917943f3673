import ast
from pathlib import Path

import deontic_jax

ROOT = Path(deontic_jax.__file__).parent
LEVELS = [
    "errors paths",
    "models norms",
    "pretrained data",
    "runs",
    "training",
    "configs",
    "tagging",
    "judging",
    "inverting",
    "api",
    "reporting sweeps",
    "cli",
]
LEVEL = {name: level for level, names in enumerate(LEVELS) for name in names.split()}


def test_imports_point_one_way():
    upward = [
        (path.relative_to(ROOT), node.module)
        for path in ROOT.glob("*/**/*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        and node.module.startswith("deontic_jax.")
        and LEVEL[node.module.split(".")[1]] > LEVEL[path.relative_to(ROOT).parts[0]]
    ]
    assert upward == []


def test_every_public_name_exists():
    assert [
        getattr(deontic_jax, name).__name__ for name in deontic_jax.__all__
    ] == deontic_jax.__all__
