import re
import subprocess
import sys

import psutil


def test_the_demo_greets_two_people_once_and_leaves_no_process():
    command = [sys.executable, "-m", "face3d_bringup.demo"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r'greeter: "(.*)"', done.stdout) == ["Hello, ada!", "Hello, ben!"]
    assert "fake" in done.stdout
    started = [int(pid) for pid in re.findall(r"process (\d+)", done.stdout)]
    assert len(started) == 3
    assert not any(map(psutil.pid_exists, started))
