"""The first thesis's three methods, through the pipeline."""

import logging
from dataclasses import replace

import numpy as np
import pytest

from face3d.config.thesis import ThesisSettings
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.frame import Sample
from face3d.geometry.rigid import view_angles
from face3d.io.sources import read_frames
from face3d.matching.thesis_samples import spread_over
from face3d.methods.icp_and_svm.colored_icp import ColoredIcp
from face3d.methods.icp_and_svm.registration_method import Look, representatives
from face3d.models import catalogue
from face3d.models.network import INPUT
from face3d.models.onnx_graph import Graph
from tests.methods.helpers import pipeline_of, said, unlit
from tests.people import enrol, recorded, without_intensity

REGISTERING = ["colored_icp", "projection_25d"]
METHODS = [*REGISTERING, "embedding_svm"]


@pytest.fixture(scope="module")
def known(demo_samples):
    return {name: [own[i] for i in spread_over(len(own), 7)] for name, own in demo_samples.items()}


@pytest.fixture(scope="module")
def arriving(demo):
    """The end of each walk-up."""
    return {name: recorded(demo, f"probe/{name}")[-8:] for name in ("ada", "ben", "stranger")}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("enrolled", [(), ("ada",), ("ada", "ben")], ids=len)
def test_the_enrolled_are_named_and_nobody_else(method, enrolled, known, arriving):
    pipeline = pipeline_of(method, {name: known[name] for name in enrolled})
    pipeline.warm_up()
    for name, frames in arriving.items():
        assert said(pipeline, frames) == {name} & set(enrolled)


@pytest.mark.parametrize("method", METHODS)
def test_a_print_is_fake_and_twins_are_uncertain(method, demo, known, arriving):
    pipeline = pipeline_of(method, {"ada": known["ada"], "twin": known["ada"]})
    assert [face.status for face in pipeline.process_still(arriving["ada"][-1])] == [
        Status.UNCERTAIN
    ]
    held = recorded(demo, "spoof/ada")[::5]
    assert {face.status for frame in held for face in pipeline.process_still(frame)} == {
        Status.FAKE
    }


@pytest.mark.parametrize("method", METHODS)
def test_a_candidate_explains_its_score(method, known):
    pipeline = pipeline_of(method, {"ben": known["ben"], "ada": known["ada"][:3]})
    best = pipeline.compare(known["ada"][1], "ada")
    assert best.sample == pipeline.gallery.sample_ids("ada")[1]
    assert sum(best.cues.values()) == pytest.approx(best.score)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dark_gallery", [False, True])
def test_without_intensity_no_name_is_wrong(method, dark_gallery, known, arriving):
    people = {name: [unlit(s) if dark_gallery else s for s in own] for name, own in known.items()}
    pipeline = pipeline_of(method, people)
    for name, frames in arriving.items():
        frame = frames[-1] if dark_gallery else without_intensity(frames)[-1]
        (face,) = pipeline.process_still(frame)
        assert face.name in (None, name)
        if method not in REGISTERING:
            assert not face.candidates
        elif name in known:
            assert face.candidates[0].name == name
            assert "intensity" not in face.candidates[0].cues


@pytest.mark.parametrize("method", REGISTERING)
def test_a_sliver_of_a_face_matches_nobody(method, known):
    sample = known["ada"][0]
    row = int(sample.frame.camera.project(sample.pose[:3, 3])[1])
    depth = np.zeros_like(sample.frame.depth)
    depth[row - 3 : row + 3] = sample.frame.depth[row - 3 : row + 3]
    sliver = Sample(replace(sample.frame, depth=depth), sample.pose)
    assert pipeline_of(method, known).match([sliver]) == []
    assert pipeline_of(method, {"ada": [sliver]}).match([sample]) == []


@pytest.mark.parametrize("method", REGISTERING)
def test_a_large_gallery_is_shortlisted(method, known):
    people = {f"ben {i}": known["ben"][i : i + 1] for i in range(5)} | {"ada": known["ada"][1:]}
    candidates = pipeline_of(method, people, thesis={"shortlist": 2}).match(known["ada"][:1])
    assert len(candidates) == 2
    assert candidates[0].name == "ada"


def test_five_models_cover_a_head_turn_and_start_from_the_front(demo_samples):
    samples = demo_samples["ada"]
    chosen = ColoredIcp(ThesisSettings()).template(samples)["samples"]
    yaws = [view_angles(samples[place].pose)[0] for place in chosen]
    assert len(set(chosen)) == 5
    assert abs(yaws[0]) < 30
    assert min(yaws) < -25 < 25 < max(yaws)


def test_a_copy_of_a_chosen_sample_is_chosen_last():
    likeness = np.array(
        [[1, 1, 0.6, 0.5], [1, 1, 0.6, 0.5], [0.6, 0.6, 1, 0.2], [0.5, 0.5, 0.2, 1]]
    )
    assert representatives(likeness, 9) == [0, 3, 2, 1]


@pytest.mark.parametrize(("elimination", "tried"), [(0.9, 1), (0.0, 5)])
def test_people_who_fit_badly_leave_the_search(elimination, tried, known):
    method = ColoredIcp(ThesisSettings(elimination=elimination))
    templates = {name: method.template(samples) for name, samples in known.items()}
    look = Look(known["ada"][templates["ada"]["samples"][0]], method.settings)
    trials = method.search(look, templates)
    assert (len(trials["ada"]), len(trials["ben"])) == (5, tried)


def test_templates_are_rebuilt_only_for_settings_that_shape_them():
    def key(**settings):
        return ColoredIcp(ThesisSettings(**settings)).key

    assert key() == key(shortlist=5, elimination=0.5) != key(voxel_size=0.004)


def test_below_the_svm_s_floor_there_is_no_name(known, arriving):
    pipeline = pipeline_of("embedding_svm", known, embedding={"floor": 0.99999})
    (face,) = pipeline.process_still(arriving["ada"][-1])
    assert (face.status, face.candidates[0].name) == (Status.UNKNOWN, "ada")


def test_embedding_svm_says_how_to_get_its_network(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    with pytest.raises(Face3dError, match=f"{catalogue.DLIB_EMBEDDING}.*face3d models fetch"):
        pipeline_of("embedding_svm", {})


@pytest.mark.parametrize("network", ["facenet", "sface", "arcface"])
def test_an_onnx_file_takes_the_place_of_dlib_s_network(network, known, tmp_path, caplog):
    graph = Graph([1, 3, 112, 112])
    blocks = graph.add("AveragePool", INPUT, kernel_shape=[8, 8], strides=[8, 8])
    edges = graph.add("Conv", blocks, np.tile([[1.0], [-1.0]], (1, 3, 1, 1)))
    (tmp_path / "edges.onnx").write_bytes(graph.serialise(graph.add("Flatten", edges)))
    embedding = {"network": network, "file": str(tmp_path / "edges.onnx")}
    with caplog.at_level(logging.WARNING):
        pipeline = pipeline_of("embedding_svm", known, embedding=embedding)
    assert "not calibrated" in caplog.text
    assert [candidate.name for candidate in pipeline.match(known["ben"][:1])] == ["ben", "ada"]


@pytest.mark.parametrize(
    ("method", "rank1"), [(METHODS[0], 0.95), (METHODS[1], 0.9), (METHODS[2], 0.95)]
)
def test_real_faces(method, rank1, data):
    pipeline, first = pipeline_of(method, {}), []
    for folder in sorted((data / "kinect2" / "enroll").iterdir()):
        enrol(pipeline, folder.name, read_frames(folder), stills=True)
    for folder in sorted((data / "kinect2" / "probe").iterdir()):
        for frame in list(read_frames(folder))[::7]:
            face = pipeline.process_still(frame)[0]
            assert face.name in (None, folder.name)
            if folder.name in pipeline.people.names:
                first.append(face.candidates[0].name == folder.name)
    assert np.mean(first) >= rank1
