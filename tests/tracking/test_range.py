from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy import stereo
from face3d.face import Status
from face3d.simulation import scenes
from face3d.simulation.actors import at, facing_camera, printed
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import random_person
from face3d.simulation.stereo import StereoCamera
from tests.people import filmed, new_pipeline


@pytest.fixture(scope="module")
def people(head_model):
    return [random_person(head_model, seed) for seed in (80, 81, 82)]


@pytest.fixture(scope="module")
def robot(people):
    return stereo.Robot.knowing(people[:2], StereoCamera())


@pytest.mark.parametrize("index", range(3))
def test_a_walk_up_is_tracked_from_afar_and_named_once_it_is_verified(robot, people, index):
    visit = robot.walk_up(people[index], index, 10)
    assert stereo.tracked(visit)
    assert {f.status for z, faces in visit if z > 2.7 for f in faces} == {Status.UNCERTAIN}
    assert stereo.verified(visit) and not stereo.called_fake(visit)
    expected = {str(index)} if index < 2 else set()
    assert stereo.names(visit, stereo.NAMED) == stereo.names(visit) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_carried_print_is_never_verified_and_ends_as_fake(robot, people, seed):
    visit = robot.carried_print(people[0], seed, 4)
    assert not stereo.verified(visit) and not stereo.names(visit)
    assert stereo.called_fake(visit)


def test_patches_of_noise_do_not_give_a_print_a_face(people):
    rng, pipeline, found = np.random.default_rng(0), new_pipeline(), 0
    sheet = printed(people[0], rng, "bent_print")
    for _ in range(30):
        camera = replace(stereo.CAMERAS["848x480"], baseline=rng.uniform(0.05, 0.08))
        pose = facing_camera((0, 0, rng.uniform(1.7, 2.6)))
        around = pose[:3, 3], 0.25
        faces = pipeline.process_still(camera.capture(at(sheet, pose).meshes, rng, 0, around))
        assert not any(face.verified for face in faces)
        found += len(faces)
    assert found > 10


@pytest.mark.parametrize("distance", [2.4, 3.5])
def test_furniture_in_noisy_depth_is_no_face(distance):
    backdrop = scenes.room(9, 20, distance)
    (frame,) = filmed([[]], camera=stereo.CAMERAS["848x480"], backdrop=backdrop)
    assert new_pipeline().process_still(frame) == []
    assert new_pipeline().process_still(replace(frame, picture=None)) == []


@pytest.mark.parametrize(("size", "faces"), [((224, 171), 0), ((512, 424), 1)])
def test_the_range_goes_by_pixels(people, size, faces):
    camera = TofCamera(noise=0.001, floor=0.004).resized(*size)
    (frame,) = filmed(scenes.walk_up(people[0], 0, 1, 3.8), camera=camera)
    assert len(new_pipeline().process_still(frame)) == faces
