import json
from types import SimpleNamespace

import pytest

from face3d.cli.main import main
from face3d.config import default_gallery
from tests.gallery.samples import write_gallery


@pytest.fixture
def face3d(capfd, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capfd.readouterr()
        returned = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert returned == status, err
        lines = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(out=out, err=err, json=lines)

    return run


@pytest.fixture
def enrolled(demo_samples):
    """The default gallery, with ada and ben in it."""
    return write_gallery(default_gallery(), demo_samples)
