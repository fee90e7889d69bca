import os
import subprocess
import sys

import numpy as np
import pytest

from face3d.jit import kernel
from tests.people import new_pipeline

CALLEE = "from face3d.jit import kernel\n@kernel\ndef value():\n    return [{}]\n"  # it allocates
CALLER = "from callee import kernel, value\n@kernel\ndef twice():\n    return 2 * value()[0]\n"
SHOW = """
from numba.core import event
from caller import twice
with event.install_recorder("numba:compile") as compiled:
    print(twice(), "compiled" if compiled.buffer else "cached")
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"


def run(folder, cache, value, before=""):
    for name, text in (("callee.py", CALLEE.format(value)), ("caller.py", CALLER)):
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-B", "-c", before + SHOW]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def test_a_kernel_is_cached_until_one_that_it_calls_changes(tmp_path):
    results = [run(tmp_path, tmp_path / "cache", value) for value in (1, 1, 5)]
    assert results == ["2 compiled", "2 cached", "10 compiled"]


def test_kernels_run_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path, tmp_path / "file" / "cache", 1) == "2 compiled"
    assert not list(tmp_path.rglob("*.nbi"))


def test_kernels_run_on_a_full_disk_and_are_cached_once_there_is_room(tmp_path):
    results = [
        run(tmp_path, tmp_path / "cache", 1, before) for before in (FULL_DISK, "", FULL_DISK)
    ]
    assert results == ["2 compiled", "2 compiled", "2 cached"]


def test_what_a_power_cut_leaves_is_compiled_again_and_then_cached(tmp_path):
    run(tmp_path, cache := tmp_path / "cache", 1)
    for pattern, damage in (
        ("*twice*.nbi", lambda data: b""),
        ("*twice*.nbc", lambda data: data[: len(data) // 2]),
        ("*twice*.nbc", lambda data: data[:512] + bytes(1024) + data[1536:]),
    ):
        (file,) = cache.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert run(tmp_path, cache, 1) == "2 compiled"
    assert run(tmp_path, cache, 1) == "2 cached"


@kernel
def scaled(values, factor=2):
    if factor < 0:
        raise ValueError("negative")
    return values[-1] * factor


def test_each_kind_of_argument_gets_its_own_code():
    values = np.arange(6.0)
    with pytest.raises(ValueError, match="negative"):
        scaled(values, -1)
    results = scaled(values), scaled(values[::2], 3), scaled(values, factor=0.5), scaled((1, 7), 3)
    assert results == pytest.approx((10, 12, 2.5, 21))


def test_a_second_start_compiles_nothing_and_leaves_scipys_algebra_unloaded():
    script = """
import sys
from numba.core import event
from face3d.pipeline.pipeline import Config
from face3d.pipeline.pipeline import Gallery
from face3d.pipeline import Pipeline
with event.install_recorder("numba:compile") as compiled:
    Pipeline(Gallery.in_memory(), Config()).warm_up()
print(len(compiled.buffer), "scipy.linalg" in sys.modules)
import scipy.linalg
"""
    new_pipeline().warm_up()
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 False\n"
