from types import SimpleNamespace

from face3d.face import Status
from face3d.pipeline.presence import Presence

ADA = SimpleNamespace(name="ada", status=Status.RECOGNIZED, verified=True)


def told(presence, *frames):
    return [
        (stamp, event.kind, event.name)
        for stamp, *faces in frames
        for event in presence.update(faces, stamp)
    ]


def test_a_short_gap_is_one_visit_and_a_long_one_is_two():
    frames = [(0, ADA), (1,), (2.5, ADA), (5,), (6,), (7, ADA)]
    assert told(Presence(3), *frames) == [
        (0, "arrived", "ada"),
        (6, "left", "ada"),
        (7, "arrived", "ada"),
    ]


def test_only_a_verified_name_arrives():
    unverified = SimpleNamespace(name="ada", status=Status.RECOGNIZED, verified=False)
    unnamed = SimpleNamespace(name=None, status=Status.UNCERTAIN, verified=True)
    assert told(Presence(3), (0, unverified, unnamed)) == []


def test_a_colour_cameras_name_arrives_only_when_that_is_allowed():
    def face(is_photo):
        return SimpleNamespace(
            **vars(ADA) | {"verified": False}, sample=SimpleNamespace(is_photo=is_photo)
        )

    assert told(Presence(3), (0, face(True))) == []
    assert told(Presence(3, unverified=True), (0, face(False)), (1, face(True))) == [
        (1, "arrived", "ada")
    ]


def test_time_that_jumps_back_and_a_stream_that_stops_end_the_visit():
    presence = Presence(3)
    assert [kind for _, kind, _ in told(presence, (10, ADA), (9, ADA))] == [
        "arrived",
        "left",
        "arrived",
    ]
    assert [(event.kind, event.face) for event in presence.clear()] == [("left", ADA)]
    assert presence.clear() == []
