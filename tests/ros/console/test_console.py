"""Live and Recent in a browser, against the real nodes. It is one test, since they start slowly."""

import re
import signal
from itertools import cycle, islice
from types import SimpleNamespace

from playwright.sync_api import expect

from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import ListVisits
from tests.console.rig import WIDTHS, Caller, chromium, inspect, link_in, press, says, tab
from tests.ros.rig import FACE3D

PICTURES = "face3d/annotated/compressed"
GUEST = "Cy <i>&amp;"


def back_and_forth(source, last, folder):
    """A long recording of the `last` frames of a short one."""
    stems = sorted(path.name[:4] for path in source.glob("*_depth.png"))[-last:]
    folder.mkdir()
    (folder / "camera_info.yaml").symlink_to(source / "camera_info.yaml")
    for number, stem in enumerate(islice(cycle(stems + stems[::-1]), 2000)):
        for kind in ("depth", "intensity"):
            (folder / f"{number:04}_{kind}.png").symlink_to(source / f"{stem}_{kind}.png")
    return folder


def test_a_receptionists_day(ros, gallery, demo, tmp_path):
    node = ros.start("console", gallery=gallery, port=0, recordings=tmp_path)
    ros.wait(lambda: "prints its address" in ros.log, "the console")
    console = Caller(link_in(ros.spawn(*FACE3D, "console")))
    with (
        Gallery(gallery) as people,
        chromium() as browser,
        tab(browser, console.link, WIDTHS[0]) as phone,
        tab(browser, console.link, WIDTHS[1]) as laptop,
    ):
        robot = SimpleNamespace(
            ros=ros,
            people=people,
            console=console,
            stranger=back_and_forth(demo / "probe/stranger", 15, tmp_path / "stranger"),
            turn=back_and_forth(demo / "enroll/ada", 45, tmp_path / "turn"),
        )
        before_the_nodes(robot, phone, laptop)
        for page in (phone, laptop):
            naming_and_pausing(robot, page)
            looking_back(robot, page, demo)
            guiding(robot, page)
            press(page.get_by_role("navigation"), "People")
        with_no_page_open(robot)
        a_restart(robot, laptop)
        calibrating(robot, laptop, demo, tmp_path)

    assert ros.nodes.stop(node) == 0
    logs = ros.log + "".join(path.read_text() for path in (tmp_path / "ros_log").rglob("*.log"))
    assert not any(secret in logs for secret in (console.key, "Cy ", "Traceback"))

    # With ROS, the command becomes the node.
    command = ros.spawn(*FACE3D, "console", "--gallery", gallery, "--port", 0)
    assert "Refresh" in Caller(link_in(command)).get("/recent").text
    command.send_signal(signal.SIGINT)
    assert command.wait() == 0


def on(page, name):
    press(page.get_by_role("navigation"), name)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.wait_for_load_state()
    return page


def face(page, name):
    return page.get_by_role("button", name=f"Face: {name}")


def tap(page, name):
    """Where it is now, as a finger would: the box never holds still."""
    expect(face(page, name)).to_be_visible()
    face(page, name).click(force=True)
    expect(page.get_by_role("dialog")).to_be_visible()
    return page.get_by_role("dialog").get_by_label("Name", exact=True)


def before_the_nodes(robot, *pages):
    for page, name in zip(pages, ("Live", "Recent"), strict=True):
        on(page, name)
    for page in pages:
        says(page, "The recogniser is not running")
        inspect(page, "absent")
        on(page, "Live")
    robot.ros.start("tof_driver", rate=0.5)  # which leaves the browser its share of the machine
    robot.recognizer = robot.ros.start("recognizer", gallery=robot.people.path, picture_rate=4.0)
    for page in pages:
        says(page, "No frames are coming")
        expect(page.locator("#blank p")).to_contain_text(re.compile("No message on.*driver says"))
        inspect(page, "live-blind")
        says(on(page, "Recent"), "Nobody has come by")
        inspect(page, "recent-none")


def naming_and_pausing(robot, page):
    robot.ros.client.play(robot.stranger)
    name = tap(on(page, "Live"), "Unknown")
    name.fill("ben")
    name.press("Enter")
    says(page, "does not agree with the one enrolled as ben")
    inspect(page, "live-naming")
    name.fill(GUEST)
    page.get_by_label("Keep them").select_option("Until midnight")
    press(page, "Save now")
    says(page, f"{GUEST} was saved")
    expect(face(page, GUEST)).to_be_visible()
    inspect(page, "live")
    assert robot.people.person(GUEST).expires

    for action, state in (("Pause", "inactive"), ("Resume", "active")):
        with page.expect_response("**/live/pause"):
            press(page, f"{action} the robot")
        assert robot.ros.state("recognizer") == robot.ros.state("tof_driver") == state
        if action == "Pause":
            says(page, "The robot is paused")
            inspect(page, "live-paused")
    expect(face(page, GUEST)).to_be_visible()


def visits(robot):
    return robot.ros.call(ListVisits, "face3d/list_visits").visits


def looking_back(robot, page, demo):
    ros = robot.ros
    for scene, status in (("spoof/ada", "fake"), ("probe/ben", "recognized")):
        ros.client.play(demo / scene)
        ros.wait(
            lambda wanted=status: any(
                v.status == wanted and v.name != GUEST for v in visits(robot)
            ),
            scene,
        )
    cards = on(page, "Recent").get_by_role("listitem")
    expect(cards.filter(has_text="A picture").first).not_to_contain_text("This is")
    inspect(page, "recent")
    press(cards.filter(has_text="ben"), "Why")
    for text in ("Why it said ben", "ben, sample", "The residual is", "A name needs a score of"):
        says(page, text)
    inspect(page, "why")

    # A removal takes that person's visits, and the same face is then a stranger's.
    theirs = [visit.id for visit in visits(robot) if visit.name == GUEST]
    assert theirs
    robot.people.remove(GUEST)
    ros.wait(lambda: not {visit.id for visit in visits(robot)} & set(theirs), "them to be gone")
    assert {robot.console.get(f"/recent/{visit}").status for visit in theirs} == {400}
    ros.client.play(robot.stranger)
    ros.wait(lambda: any(visit.visitor for visit in visits(robot)), "a visitor")
    expect(on(page, "Recent").locator("main")).not_to_contain_text(GUEST)
    for who, name in (("Visitor", "Di"), ("ben", "ben")):
        before = robot.people.counts().get(name, 0)
        press(cards.filter(has_text=who), "This is…")
        page.get_by_role("dialog").get_by_role("combobox", name="Name").fill(name)
        inspect(page, "recent-naming")
        press(page, "Save")
        says(page, f"{name} was saved")
        assert robot.people.counts()[name] > before
    robot.people.remove("Di")


def guiding(robot, page):
    """The stranger never turns, and that is cancelled. Ada does."""
    tap(on(page, "Live"), "Unknown").fill("Eve")
    press(page, "Guide a head turn")
    says(page, "turn your head")
    inspect(page, "live-turn")
    press(page, "Cancel")
    says(page, "cancelled")
    assert not robot.people.resolve("Eve")

    robot.ros.client.play(robot.turn)
    before = robot.people.counts()["ada"]
    expect(face(page, "ada")).to_be_visible()
    press(page.locator("#faces"), "Name…")
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill("ada")
    press(page, "Guide a head turn")
    says(page, "ada was saved")
    assert robot.people.counts()["ada"] > before


def with_no_page_open(robot):
    """The console reads no topic, so the recogniser draws no picture."""
    node = robot.ros.client.node

    def read():
        topics = node.get_subscriber_names_and_types_by_node("console", "/")
        return [topic for topic, _ in topics if "/_action/" not in topic]

    robot.ros.wait(lambda: not read() and not node.count_subscribers(PICTURES), "no reader")
    robot.console.get("/live/view/0")
    robot.ros.wait(read, "a request to bring the subscriptions back")


def a_restart(robot, page):
    """Tracks count from 1 again, and a name that was typed before must not go to another face."""
    ros = robot.ros
    ros.client.play(robot.stranger)
    tap(on(page, "Live"), "Unknown").fill("Eve")
    ros.nodes.stop(robot.recognizer, signal.SIGKILL)
    says(page, "The recogniser is not running")
    assert "ada" in robot.console.get("/").text
    ros.start("recognizer", gallery=robot.people.path, picture_rate=4.0)
    assert robot.console.get("/recent").status == 200
    expect(page.locator("#screen button")).to_be_attached()
    press(page, "Save now")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    assert not robot.people.resolve("Eve")
    press(page, "Cancel")
    tap(page, "Unknown").fill("Eve")
    press(page, "Save now")
    expect(face(page, "Eve")).to_be_visible()


def calibrating(robot, page, demo, folder):
    """Ben is labelled a stranger, so only a high threshold keeps his name from him."""
    write_bag(folder / "day", list(read_frames(demo / "probe/ben"))[-10:])
    press(on(page, "Review"), "Find visits in day")
    press(page, "Open day.csv")
    press(page, "Stranger")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Stranger")
    press(page, "Calibrate")
    press(page, "Use it on the robot now")
    says(page, "The robot uses the threshold")
    threshold = float(page.get_by_role("heading", level=3).inner_text().split()[-1])
    robot.ros.client.play(robot.stranger)
    results = robot.ros.listen(RecognitionResult, "face3d/results")
    faces = robot.ros.wait(lambda: [face for each in results for face in each.faces], "a face")
    assert faces[0].threshold >= threshold - 0.01 > 5
