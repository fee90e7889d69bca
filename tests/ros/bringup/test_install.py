"""What users install must work with the source tree gone, and from a read-only prefix."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from face3d.cli.live import ros_arguments
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import ListPeople
from tests.ros.rig import names

ROOT = Path(__file__).parents[3]
LIBRARY = ROOT / "src/face3d_core/face3d"
# Root writes whatever the modes say, unless it runs without the capability to.
BOUND = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()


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


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def make_read_only(prefix):
    run("chmod", "-R", "a-w", prefix)
    refused = subprocess.run([*BOUND, "touch", prefix / "new"], capture_output=True, text=True)
    assert refused.stderr.startswith("touch:"), refused.stderr


def check_library(site, expected):
    assert any(path.parent.name == "weights" for path in expected)
    assert files_under(site / "face3d") == expected
    env = os.environ | {"PYTHONPATH": str(site)}
    where = python("-c", "import face3d.models.weights as w; print(w.FOLDER)", env=env)
    assert Path(where.strip()) == site / "face3d/models/weights"


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_pip_installs_the_command_the_whole_library_and_its_weights(tree, tmp_path, gallery, how):
    expected, site = files_under(tree / LIBRARY.relative_to(ROOT)), tmp_path / "site"
    offline = "--no-deps", "--no-build-isolation", "--no-index"
    if how == "wheel":
        python("-m", "pip", "wheel", *offline, "-w", tmp_path, tree)
        source = next(tmp_path.glob("face3d-*.whl"))
    else:
        shutil.copy(ROOT / ".gitignore", tree)
        git = "git", "-C", tree, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
            run(*git, *step)
        source = f"git+{tree.as_uri()}"
    python("-m", "pip", "install", *offline, "--no-compile", "--target", site, source)
    shutil.rmtree(tree)
    make_read_only(site)
    check_library(site, expected)
    # Enrolling would compile every kernel again. The test below does, from the same files.
    listing = site / "bin/face3d", "gallery", "list", "--gallery", gallery
    assert run(*BOUND, *listing, env=os.environ | {"PYTHONPATH": str(site)}) == "ada\nben\n"


def test_a_colcon_install_holds_the_weights_and_runs_its_nodes(
    tree, tmp_path, demo, ros, monkeypatch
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
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    make_read_only(prefix)
    gallery, scenes = tmp_path / "gallery.db", shared / "demo"
    face3d = *BOUND, prefix / "bin/face3d"
    run(*face3d, "enroll", "--each", scenes / "enroll", "--gallery", gallery)
    assert "ada (" in run(*face3d, "recognize", scenes / "probe/ada", "--gallery", gallery)

    ros.spawn(*BOUND, prefix / "lib/face3d_driver/tof_driver")
    recognizer = prefix / "lib/face3d_recognition/recognizer"
    ros.spawn(*BOUND, recognizer, *ros_arguments({"gallery": gallery}))
    ros.call(ListPeople, "face3d/list_people")
    results = ros.listen(RecognitionResult, "face3d/results")
    assert names(ros.client.watch(scenes / "probe/ben", results)) == {"ben"}
