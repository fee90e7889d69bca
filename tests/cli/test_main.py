import subprocess
import sys

import pytest

from face3d.cli.main import COMMANDS, main


def test_help_loads_nothing_heavy():
    script = "import sys, face3d.cli.main as m; m.main([]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"numpy", "pydantic", "cv2", "numba"}.isdisjoint(run.stdout.split())
    assert all(command in run.stderr for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"face3d {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dance"], "invalid choice"),
        (["recognize"], "SOURCE"),
        (["recognize", "no\nwhere\x1b"], r"no\nwhere\x1b: No such file"),
        (["recognize", ".", "--method", "best"], "'fused'"),
        (["recognize", ".", "--camera", "leica"], "'orbbec'"),
        (["recognize", ".", "--set", "roll"], "KEY=VALUE"),
        (["recognize", ".", "--config", "absent.yaml"], "absent.yaml"),
        (["enroll", "ada"], "NAME SOURCE"),
        (["enroll", " ", "."], "name cannot be empty"),
        (["enroll", "ada", "--live", "--gallery", "g.db"], "running recogniser's gallery"),
        (["evaluate", "."], "has no enroll/"),
        (["calibrate", ".", "--wrong-rate", "5"], "add %"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_leaves_nothing(face3d, tmp_path, arguments, cause):
    result = face3d(*arguments, status=2)
    assert cause in result.err
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert not list(tmp_path.iterdir())
