import ast
import subprocess
import sys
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


def imported_by(statement):
    """The modules that a new process holds after it, without the prefix of our own."""
    program = f"{statement}; import sys; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    return [name.removeprefix("deontic_jax.") for name in printed.split()]


def our_imports(path):
    """The packages that a file imports from. A public name is as high as the commands."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [f"{prefix}{alias.name}".split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "deontic_jax" and name[1:])


def test_imports_point_one_way():
    upward = [
        (path.relative_to(ROOT), package)
        for path in ROOT.glob("*/**/*.py")
        for package in our_imports(path)
        if LEVEL.get(package, LEVEL["cli"]) > LEVEL[path.relative_to(ROOT).parts[0]]
    ]
    assert upward == []


def test_every_public_name_exists():
    assert [
        getattr(deontic_jax, name).__name__ for name in deontic_jax.__all__
    ] == deontic_jax.__all__


def test_load_brings_in_no_tasks_grammar_or_corpora():
    modules = imported_by("from deontic_jax import load")
    assert "pretrained.loader" in modules
    heavy = ("judging", "inverting", "tagging", "norms", "data.corpora", "training", "orbax")
    assert [name for name in modules if name.startswith(heavy)] == []


def test_a_default_config_brings_in_no_task():
    modules = imported_by("import deontic_jax; deontic_jax.default_config('normmark')")
    assert "configs.normmark" in modules
    tasks = ("judging.", "inverting.", "tagging.", "configs.action")
    assert [name for name in modules if name.startswith(tasks)] == []
