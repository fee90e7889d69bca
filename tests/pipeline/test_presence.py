from types import SimpleNamespace

from face3d.pipeline.presence import Presence


def face(name=None, **fields):
    plain = {"track": 1, "verified": True, "visitor": "", "engaged": False, "former_id": ""}
    plain |= {"person_id": f"p{name}" if name else "", "sample": SimpleNamespace(is_photo=False)}
    return SimpleNamespace(name=name, **plain | fields)


ADA = face("ada")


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
    assert told(Presence(3), (0, face("ada", verified=False), face())) == []


def test_a_colour_cameras_name_arrives_only_when_that_is_allowed():
    in_colour = face("ada", verified=False, sample=SimpleNamespace(is_photo=True))
    frames = (0, face("ada", verified=False)), (1, in_colour)
    assert told(Presence(3), *frames) == []
    assert told(Presence(3, unverified=True), *frames) == [(1, "arrived", "ada")]


def test_time_that_jumps_back_and_a_stream_that_stops_end_the_visit():
    presence = Presence(3)
    assert [kind for _, kind, _ in told(presence, (10, ADA), (9, ADA))] == [
        "arrived",
        "left",
        "arrived",
    ]
    assert [(event.kind, event.face) for event in presence.clear()] == [("left", ADA)]
    assert presence.clear() == []


def test_neither_a_rename_nor_a_merge_is_a_second_arrival():
    renamed, merged = face("Ada King", person_id="pada"), face("A. King", former_id="pada")
    assert told(Presence(3), (0, ADA), (1, renamed), (2, merged), (3, merged), (9,)) == [
        (0, "arrived", "ada"),
        (9, "left", "A. King"),
    ]


def test_a_visitor_comes_and_goes_and_leaves_at_once_when_named():
    visitor = face(visitor="v1")
    assert told(Presence(3), (0, visitor), (2, visitor), (6,), (7, visitor), (7.1, ADA)) == [
        (0, "visitor_arrived", ""),
        (6, "visitor_left", ""),
        (7, "visitor_arrived", ""),
        (7.1, "visitor_left", ""),
        (7.1, "arrived", "ada"),
    ]


def test_engagement_outlasts_a_missed_frame_and_ends_before_the_visit():
    engaged = face("ada", engaged=True)
    frames = (0, engaged), (0.1,), (0.2, engaged), (1, ADA), (2, engaged), (9,)
    assert [(stamp, kind) for stamp, kind, _ in told(Presence(3), *frames)] == [
        (0, "arrived"),
        (0, "engaged"),
        (1, "disengaged"),
        (2, "engaged"),
        (9, "disengaged"),
        (9, "left"),
    ]
