import pytest
from sensor_msgs.msg import Image
from std_msgs.msg import Bool

from face3d_common.messages import LATCHED

hri = pytest.importorskip("hri_msgs.msg", reason="hri_msgs is not installed")


def test_rep_155_topics_follow_a_face_and_break_its_link_when_it_goes(ros, gallery, demo):
    from face3d_recognition.humans import person_id

    ros.start("tof_driver", rate=0.5)
    ros.recognizer(gallery=gallery, absence=1.0)
    tracked = ros.listen(hri.IdsList, "/humans/faces/tracked")
    matches = ros.listen(hri.IdsMatch, "/humans/candidate_matches")
    ros.client.play(demo / "probe/ada")
    (face,) = ros.wait(lambda: tracked and tracked[-1].ids, "a face")
    regions = ros.listen(hri.NormalizedRegionOfInterest2D, f"/humans/faces/{face}/roi")
    crops = ros.listen(Image, f"/humans/faces/{face}/cropped")
    ros.wait(
        lambda: matches and not matches[-1].confidence and not tracked[-1].ids, "the face to go"
    )

    assert face[0].isalpha()
    assert {match.id2 for match in matches} == {person_id("ada")}
    links = [match.confidence for match in matches if match.id1 == face]
    assert (links[0] > 0.5, links[-1]) == (True, 0)
    assert 0 <= regions[0].xmin < regions[0].xmax <= 1
    assert (crops[0].width, crops[0].height) == (128, 128)

    ros.client.play(demo / "probe/stranger")
    visitor = ros.wait(lambda: matches[-1].confidence and matches[-1].id2, "a visitor")
    anonymous = ros.listen(Bool, f"/humans/persons/{visitor}/anonymous", LATCHED)
    levels = ros.listen(hri.EngagementLevel, f"/humans/persons/{visitor}/engagement_status")
    ros.wait(lambda: any(each.level == each.ENGAGED for each in levels), "the engagement")
    assert visitor.startswith("anonymous_person_")
    assert ros.wait(lambda: anonymous, "the flag")[0].data
