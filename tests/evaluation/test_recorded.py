import pytest

from face3d.evaluation.recorded import RESULT, add_recorded_names
from face3d.io.bags.writer import BagWriter, Topic
from face3d.io.ros import cdr
from tests.evaluation.test_labels import seen_visit

BREAK = f"\n{'=' * 80}\nMSG: face3d_msgs/"
# Only the fields that are read: a bag brings its own definition, which may be any release's.
DEFINITION = BREAK.join(
    [
        "Head header\nFace[] faces",
        "Head\nStamp stamp",
        "Stamp\nint32 sec\nuint32 nanosec",
        "Face\nstring name\nPose pose",
        "Pose\nPoint position",
        "Point\nfloat64 x\nfloat64 y\nfloat64 z",
    ]
)
WITH_CAMERA = (
    DEFINITION.replace("Face[] faces", "Face[] faces\nPlace camera_pose")
    + f"{BREAK}Place\nPoint position\nTurn orientation"
    + f"{BREAK}Turn\nfloat64 x\nfloat64 y\nfloat64 z\nfloat64 w"
)


@pytest.mark.parametrize("definition", [DEFINITION, WITH_CAMERA], ids=["0.1.0", "base_link"])
def test_a_visit_gets_the_names_given_at_its_time_and_place(tmp_path, definition):
    store, seen = cdr.learn(RESULT, definition), seen_visit(tmp_path)
    seen.recorded.clear()

    def new(kind, *values):
        return store.types[f"face3d_msgs/msg/{kind}"](*values)

    with BagWriter(tmp_path / "bag") as writer:
        for seconds, name, x in ((1000, "early", 0), (1236, "aside", 0.5), (1236, "ada", 0)):
            header, place, camera = (
                new("Head", new("Stamp", int(seen.origin + seconds), 0)),
                (x, 0, 0.75),
                [],
            )
            if definition == WITH_CAMERA:  # it looks ahead from 1.2 m up
                camera = [new("Place", new("Point", 0, 0, 1.2), new("Turn", -0.5, 0.5, -0.5, 0.5))]
                place = 0.75, -x, 1.2
            face = new("Face", name, new("Pose", new("Point", *place)))
            data = store.serialize_cdr(new("RecognitionResult", header, [face], *camera), RESULT)
            writer.write(Topic("/face3d/results", RESULT, definition), seconds, bytes(data))
    add_recorded_names(tmp_path / "bag", [seen])
    assert seen.recorded == ["ada"]
