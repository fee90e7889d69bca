import os
import subprocess
import sys

from tests.people import new_pipeline

CALLEE = "from face3d.jit import kernel\n@kernel\ndef value():\n    return [{}]\n"  # it allocates
CALLER = "from callee import kernel, value\n@kernel\ndef twice():\n    return 2 * value()[0]\n"
SHOW = "from caller import twice; print(twice(), sum(twice.stats.cache_hits.values()))"


def run(folder, cache, value):
    (folder / "callee.py").write_text(CALLEE.format(value))
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-B", "-c", SHOW]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_a_kernel_is_cached_until_one_that_it_calls_changes(tmp_path):
    results = [run(tmp_path, tmp_path / "cache", value) for value in (1, 1, 5)]
    assert results == [["2", "0"], ["2", "1"], ["10", "0"]]


def test_kernels_run_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path, tmp_path / "file" / "cache", 1) == ["2", "0"]


def test_a_second_start_loads_neither_the_compiler_nor_scipys_algebra():
    script = (
        "import sys; from face3d.pipeline import Config, Gallery, Pipeline;"
        "Pipeline(Gallery.in_memory(), Config()).warm_up();"
        "from numba.core.runtime import rtsys;"
        "print(rtsys._init, 'scipy.linalg' in sys.modules)"
    )
    new_pipeline().warm_up()
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False False\n"
