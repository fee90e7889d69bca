"""What users install must work with the source tree gone."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.ros.rig import names

ROOT = Path(__file__).parents[3]
LIBRARY = ROOT / "src/face3d_core/face3d"


def files_under(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.fixture
def tree(tmp_path):
    """A copy of what a build reads, since builds litter."""
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info", "face3d_msgs")
    shutil.copytree(ROOT / "src", tmp_path / "tree/src", ignore=litter)
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "tree")
    return tmp_path / "tree"


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_library(site, expected):
    assert any(path.parts[0] == "weights" for path in expected)
    assert files_under(site / "face3d") == expected
    env = os.environ | {"PYTHONPATH": str(site)}
    where = python("-c", "import face3d.weights as w; print(w.FOLDER)", env=env)
    assert Path(where.strip()) == site / "face3d/weights"


def test_the_wheel_holds_the_whole_library_and_its_weights(tree, tmp_path):
    expected = files_under(tree / LIBRARY.relative_to(ROOT))
    python("-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, tree)
    shutil.rmtree(tree)
    with zipfile.ZipFile(next(tmp_path.glob("face3d-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    check_library(tmp_path / "site", expected)


def test_a_colcon_install_holds_the_weights_and_runs_its_nodes(
    tree, tmp_path, demo, gallery, ros, monkeypatch
):
    expected, prefix = files_under(tree / LIBRARY.relative_to(ROOT)), tmp_path / "install"
    python("-m", "colcon", "build", "--merge-install", "--install-base", prefix, cwd=tree)
    shutil.rmtree(tree)
    site = next(prefix.glob("**/face3d/py.typed")).parents[1]
    check_library(site, expected)
    shared = prefix / "share/face3d_bringup"
    assert files_under(shared / "demo") == files_under(demo)
    assert len(list(shared.glob("launch/*.launch.py"))) == 5

    for variable, first in (("AMENT_PREFIX_PATH", prefix), ("PYTHONPATH", site)):
        monkeypatch.setenv(variable, f"{first}{os.pathsep}{os.environ[variable]}")
    assert ros.start("tof_driver").args[0].is_relative_to(prefix)
    results = ros.recognizer(gallery=gallery)
    assert names(ros.client.watch(shared / "demo/probe/ben", results)) == {"ben"}
