import numpy as np
import pytest

from face3d.geometry.rigid import difference, turn
from face3d.io.sources import read_frames
from face3d.simulation import scenes
from face3d.simulation.actors import facing_camera, place
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import random_person
from tests.people import filmed, new_pipeline, without_intensity


def standing(head_model, seed, position, yaw=0.0):
    return place(random_person(head_model, seed), facing_camera(position), turn(yaw), {})


@pytest.mark.parametrize("intensity", [True, False])
@pytest.mark.parametrize(
    ("distance", "yaws"),
    [(0.3, (0, 30)), (0.7, (-88, -45, 0, 45, 88)), (1.3, (-80, 0, 80)), (2.0, (0, 30))],
)
def test_finds_faces_near_and_far_up_to_profile(head_model, distance, yaws, intensity):
    pipeline = new_pipeline()
    for seed, yaw in enumerate(yaws):
        actor = standing(head_model, 60 + seed, (0, 0, distance), yaw)
        frames = filmed([[actor]], backdrop=scenes.room(seed) if distance < 2 else ())
        (face,) = pipeline.process_still((frames if intensity else without_intensity(frames))[0])
        shift, angle = difference(face.pose, actor.pose)
        assert shift < 0.03 and angle < 20


@pytest.mark.parametrize("size", [(224, 171), (640, 480)])
def test_finds_four_faces_at_once(head_model, size):
    places = [(-0.3, 0, 0.9), (0.02, 0.05, 1.0), (0.4, -0.05, 1.2), (-0.2, -0.3, 1.5)]
    actors = [standing(head_model, 70 + seed, place) for seed, place in enumerate(places)]
    (frame,) = filmed([actors], camera=TofCamera().resized(*size), backdrop=scenes.room(1))
    found = [face.position for face in new_pipeline().process_still(frame)]
    assert np.allclose(found, places, atol=0.03)


def test_furniture_and_the_back_of_a_head_are_no_face(head_model):
    pipeline = new_pipeline()
    # The network takes the last six for faces, and the picture has to overrule it.
    for seed in (*range(17), 22, 25, 39, 83, 95, 99):
        back = standing(head_model, seed, (0, 0, 0.9), 180)
        (frame,) = filmed([[back]], backdrop=scenes.room(seed, 20))
        assert pipeline.process_still(frame) == []


@pytest.mark.parametrize(("source", "faces"), [("empty_room", 0), ("pcl/person.pcd", 1)])
def test_real_scenes(data, source, faces):
    (frame,) = read_frames(data / source)
    assert len(new_pipeline().process_still(frame)) == faces
