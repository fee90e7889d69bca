import json

import numpy as np
import pytest

from face3d.cli.main import main
from face3d.config import Config
from face3d.enrolment.album import one_persons_faces
from face3d.io.sources import read_frames
from tests.people import new_pipeline


@pytest.mark.parametrize("form", [[], ["--bag"], ["--camera", "stereo", "--size", "424", "240"]])
def test_writes_frames_with_their_true_poses(data, tmp_path, form):
    model, output = data / "ict_facekit" / "ict_facekit.npz", tmp_path / "a visit"
    assert (
        main(
            ["simulate", str(output), "--frames", "4", "--room", "--head-model", str(model), *form]
        )
        == 0
    )
    truth = [json.loads(line) for line in (output / "truth.jsonl").read_text().splitlines()]
    pipeline = new_pipeline()
    for frame, line in zip(read_frames(output), truth, strict=True):
        (face,) = pipeline.process_still(frame)
        assert np.allclose(face.position, np.array(line["faces"][0]["pose"])[:3, 3], atol=0.025)
        assert (frame.picture is not None) == ("stereo" in form)
    assert len(truth) == 4


def test_says_where_the_head_model_comes_from(tmp_path, capsys):
    assert main(["simulate", str(tmp_path / "out"), "--head-model", str(tmp_path / "none")]) == 2
    assert "ICT-FaceKit" in capsys.readouterr().err


def test_the_demo_is_small(demo):
    assert sum(path.stat().st_size for path in demo.rglob("*")) < 5_000_000


def test_writes_photos_of_the_same_person_at_each_sitting(data, tmp_path):
    for seed in ("0", "1"):
        assert main(["simulate", str(tmp_path / seed), "--scene", "photos", "--seed", seed]) == 0
    first, second = (list(read_frames(tmp_path / seed)) for seed in "01")
    assert len(first) == 5
    assert not np.array_equal(first[0].colour, second[0].colour)
    assert len(one_persons_faces([first[0], second[0]], Config())) == 2
    assert main(["simulate", str(tmp_path / "0"), "--scene", "photos"]) == 2
