import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_built_from_the_sdist_holds_every_file_of_the_package(tmp_path):
    source = tmp_path / "source"
    package = source / "deontic_jax"
    shutil.copytree(
        ROOT / package.name, package, ignore=shutil.ignore_patterns("__pycache__", ".*")
    )
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    wanted = {path.relative_to(source).as_posix() for path in package.rglob("*") if path.is_file()}

    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True)

    (wheel,) = (source / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted
    assert "deontic_jax/py.typed" in wanted
