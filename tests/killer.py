"""Runs `face3d` commands and kills them. Each is a fork, which spares its imports and no more."""

import json
import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace


@contextmanager
def killer():
    """Gives `run`. It kills a command `after` so many seconds, from when the file `once` exists."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes) as server:

        def run(*arguments, after=None, once=None, environment=()):
            request = [arguments, after, once, dict(environment)]
            print(json.dumps(request, default=str), file=server.stdin, flush=True)
            return SimpleNamespace(**json.loads(server.stdout.readline()))

        yield run


def _command(arguments, environment, output):
    os.environ.update(environment)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.stdout.reconfigure(line_buffering=True)
    checked_folder = jit.checked_folder
    jit.checked_folder = lambda name: print("kernel", name) or checked_folder(name)
    try:
        os._exit(main(arguments))
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        os._exit(1)


def _answer(arguments, after, once, environment):
    output, began = os.memfd_create("output"), time.monotonic()
    if not (child := os.fork()):
        _command(arguments, environment, output)

    def lives():
        return not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    if after is not None:
        while once and not Path(once).exists() and lives():
            time.sleep(0.0002)
        deadline = time.monotonic() + after
        while time.monotonic() < deadline and lives():
            time.sleep(0.0002)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    said = os.pread(output, 1 << 20, 0).decode()
    os.close(output)
    left = bool(once) and Path(once).exists()
    return {"status": status, "said": said, "seconds": time.monotonic() - began, "left": left}


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import face3d.cli.gallery_files  # noqa: F401
    from face3d import jit
    from face3d.cli.main import main

    for line in sys.stdin:
        print(json.dumps(_answer(*json.loads(line))), flush=True)
