"""The jobs of People, Add and Review, on a phone and on a laptop, with no ROS."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import cv2
import pytest
from playwright.sync_api import expect

from face3d.config.loading import load_config
from face3d.console.home import Home
from face3d.evaluation.labels import label_of, read_labels
from face3d.gallery.store import Gallery
from tests.console.rig import WIDTHS, chromium, inspect, press, says, serving, tab
from tests.io.formats.test_video import write_video
from tests.photo_files import photos, save

MARKUP = 'Zoë <img src=x onerror=alert(1)> & "O\'Neil" {{7*7}}'


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(params=WIDTHS)
def page(request, browser, console):
    with tab(browser, console.link, request.param) as opened:
        yield opened


@pytest.fixture(scope="module")
def album(head_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    save(*photos(head_model, "cy", yaws=(0,)), folder / "Cy Ångström.JPG")
    turn = [frame.colour for frame in photos(head_model, "di", yaws=(-15, 15))]
    write_video(folder / "turn.mp4", turn)
    cv2.imwrite(str(folder / "wall.png"), 0 * turn[0] + 128)
    (folder / "<b>cut.jpg").write_bytes(b"no picture")
    (folder / "notes.txt").write_text("no picture")
    return folder


def card(page, name):
    return page.get_by_role("listitem").filter(has_text=name)


@pytest.mark.parametrize("width", WIDTHS)
def test_empty_pages_say_what_to_do(browser, recordings, tmp_path, width):
    with (
        serving(tmp_path / "new.db", recordings) as console,
        tab(browser, console.link, width) as page,
    ):
        assert page.url == f"{console.origin}/"
        for name, text in {
            "People": "Nobody is enrolled yet",
            "Add": "What works best",
            "Live": "without ROS 2",
            "Recent": "without ROS 2",
            "Review": "face3d record",
        }.items():
            press(page.get_by_role("navigation"), name)
            says(page, text)
            inspect(page, f"{name.lower()}-empty")


def test_people_are_found_changed_merged_and_removed(page, gallery, demo_samples):
    gallery.add("Ada L.", demo_samples["ada"][:2])
    page.reload()
    expect(card(page, "Ada L.")).to_contain_text("Weak enrolment")
    expect(card(page, "ben")).to_contain_text("Good enrolment")
    inspect(page, "people")

    # By the keyboard alone.
    page.get_by_role("searchbox").focus()
    page.keyboard.type("BEN\n")
    says(page, "1 of 3 people")
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("a.person:focus").count():
            break
    page.keyboard.press("Enter")
    page.wait_for_url("**/people/*")  # and for its script, which shows a refusal in place
    name = page.get_by_label("Name", exact=True)
    name.fill("ADA")
    name.press("Enter")
    says(page, "ADA is already in the gallery")
    name.fill(MARKUP)
    name.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)

    page.get_by_role("textbox", name="Spoken name").fill("Zo-ee")
    press(page, "Save the spoken name")
    says(page, "The spoken name was saved")
    press(page, "In a week")
    says(page, "They are erased on")
    person = gallery.person(MARKUP)
    assert person.spoken == "Zo-ee"
    assert abs(person.expires - datetime.now(UTC) - timedelta(weeks=1)) < timedelta(minutes=5)
    page.locator("#expires").fill("2099-03-01T17:30")
    press(page, "Set the expiry")
    says(page, "01 Mar 2099 at 17:30")
    inspect(page, "person")
    press(page, "Never")
    says(page, "kept until someone removes them")

    first, *others = gallery.sample_ids(MARKUP)
    press(page, "Drop sample 1")
    inspect(page, "drop")
    page.keyboard.press("Escape")
    assert gallery.sample_ids(MARKUP) == [first, *others]
    press(page, "Drop sample 1")
    press(page.get_by_role("dialog"), "Drop")
    says(page, "The sample was dropped")
    assert gallery.sample_ids(MARKUP) == others

    page.goto(page.url.partition("/people")[0])
    card(page, "Ada L.").click()
    for into, outcome in ((MARKUP, "do not have the same face"), ("ada", "was merged into ada")):
        page.get_by_label("Merge into").fill(into)
        press(page, "Merge…")
        press(page, "Merge")
        says(page, outcome)
        if into == MARKUP:
            inspect(page, "merge")
            press(page, "Cancel")
    assert gallery.counts()["ada"] == len(demo_samples["ada"]) + 2

    press(page, "Remove…")
    says(page, "Remove ada?")
    inspect(page, "remove")
    assert gallery.resolve("ada")
    press(page, "Remove")
    says(page, "ada was removed")
    assert gallery.names() == [MARKUP]
    page.go_back()
    says(page, "no longer in the gallery")
    expect(page.locator("img.face")).to_have_count(0)
    inspect(page, "gone")


def test_a_backup_is_downloaded_and_restored(page, gallery, demo_samples, tmp_path):
    press(page, "Backup")
    with page.expect_download() as download:
        press(page, "Download a backup")
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    before = gallery.people()
    with Gallery(saved, read_only=True) as backup:
        assert backup.people() == before
    gallery.remove("ben")
    gallery.add(MARKUP, demo_samples["ben"])

    junk = {"name": "junk.db", "mimeType": "text/plain", "buffer": b"no gallery" * 99}
    page.get_by_label("Backup file").set_input_files(junk)
    press(page, "Restore")
    says(page, "That file is damaged or is not a face3d gallery")
    inspect(page, "backup")
    page.get_by_label("Backup file").set_input_files(saved)
    press(page, "Restore")
    says(page, f"This would erase {MARKUP}")
    # Whoever is added while the question stands is asked about too.
    gallery.add("late", demo_samples["ada"][:1])
    press(page, "Restore anyway")
    says(page, "This would erase late, ")
    assert gallery.resolve("late")
    press(page, "Restore anyway")
    says(page, "The backup was restored")
    assert gallery.people() == before
    assert not list(Home(gallery.path).scratch.iterdir())


def test_people_are_added_from_photos_and_a_video(page, gallery, album):
    press(page.get_by_role("navigation"), "Add")
    phone = page.viewport_size["width"] < 600
    expect(page.get_by_text("Film a head turn")).to_be_visible(visible=phone)
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_label("Keep them").select_option("Until midnight")
    page.get_by_label("Film a head turn" if phone else "Choose files").set_input_files(
        album / "turn.mp4"
    )
    page.get_by_label("Take a photo" if phone else "Choose files").set_input_files(
        album / "wall.png"
    )
    press(page.locator("form"), "Add")
    expect(page.get_by_role("progressbar")).to_be_visible()
    inspect(page, "add-working")
    says(page, "1 added")
    says(card(page, MARKUP), "Added from 2 of 3 pictures")
    says(page, "Left out wall: no face was found in it")
    assert gallery.person(MARKUP).expires

    page.get_by_text("Many people").click()
    page.get_by_label("Choose files").set_input_files(sorted(album.iterdir()))
    press(page.locator("form"), "Add")
    says(page, "1 added, 4 left out")
    for name, cause in {
        "Cy Ångström": "Added from 1 of 1 picture",
        "<b>cut": "<b>cut.jpg: is damaged",
        "notes.txt": "not a photo or a video",
        "wall": "no face was found",
        "turn": f"already enrolled as {MARKUP}",
    }.items():
        row = page.locator(".rows > li").filter(has=page.get_by_text(name, exact=True))
        expect(row).to_contain_text(cause)
    inspect(page, "add-done")
    assert gallery.names() == ["ada", "ben", "Cy Ångström", MARKUP]
    assert not gallery.person("Cy Ångström").expires
    assert not list(Home(gallery.path).scratch.iterdir())


def test_a_day_is_labelled_measured_and_calibrated(page, gallery, day):
    press(page, "Review")
    says(page, "not been looked for")
    inspect(page, "review")
    press(page, "Find visits in Day 1")
    press(page, "Open Day 1.csv")
    labels = day.with_suffix(".csv")
    assert list(map(label_of, read_labels(labels))) == ["ada", "stranger", "spoof", "ben"]
    expect(card(page, "Visit 1").locator("img")).to_have_count(3)

    for visit, label in (("Visit 2", "Skip"), ("Visit 4", "Stranger")):
        press(card(page, visit), label)
        expect(card(page, visit).get_by_role("button", pressed=True)).to_have_text(label)
        expect(card(page, visit).get_by_role("button", pressed=True)).to_be_focused()
    other = card(page, "Visit 2").get_by_label("Someone else")
    other.fill("adda")
    other.press("Enter")
    says(page, "is not in the gallery")
    other.fill("ADA")
    other.press("Enter")
    expect(card(page, "Visit 2").get_by_role("button", pressed=True)).to_have_text("ada")
    assert list(map(label_of, read_labels(labels))) == ["ada", "ada", "spoof", "stranger"]

    press(page, "Make the report")
    expect(page.locator(".figures dd")).to_have_text(["1 of 4", "1 of 2", "1 of 1", "0 of 1"])
    inspect(page, "day")
    press(page, "Open the full report")
    says(page, "stranger: named ben")
    page.go_back()

    press(card(page, "Visit 4"), "ben")
    says(page, "have changed since the last report")
    press(card(page, "Visit 2"), "Stranger")
    expect(card(page, "Visit 2").get_by_role("button", pressed=True)).to_have_text("Stranger")
    press(page, "Calibrate")
    says(page, "Too few strangers")
    inspect(page, "calibrated")
    tuned = load_config(day.with_suffix(".tuned.yaml"))
    says(page, f"The calibrated threshold is {tuned.decision.threshold:g}")
    assert tuned.gallery == gallery.path


_BURST = """([ids, field, values]) => {
  const post = (id, i) => fetch(`/people/${id}/${field.path}`, {
    method: "POST",
    headers: {Accept: "application/json"},
    body: new URLSearchParams({[field.name]: values[i]}),
  }).then(response => response.status);
  window.burst = Promise.all(ids.map(post));
}"""
_COMMANDS = """
import sys
from face3d.cli.main import main
for number in range(20):
    assert not main(["gallery", "remove", f"other {number}", "--gallery", sys.argv[1]])
    sys.stdout.flush()
"""


def test_two_browsers_and_the_command_lose_nothing(browser, console, gallery, demo_samples):
    for number in range(20):
        for kind in ("guest", "other"):
            gallery.add(f"{kind} {number}", demo_samples["ada"][:1])
    ids = [gallery.person(f"guest {number}").id for number in range(20)]
    names, spoken = ([f"{word} {number}" for number in range(20)] for word in ("new", "said"))
    with tab(browser, console.link, 390) as phone, tab(browser, console.link, 1280) as laptop:
        for page in (phone, laptop):
            page.goto(f"{console.origin}/people/{gallery.person('ben').id}")
        command = sys.executable, "-c", _COMMANDS, gallery.path
        with subprocess.Popen(command, stdout=subprocess.PIPE) as removing:
            removing.stdout.readline()
            phone.evaluate(_BURST, [ids, {"path": "name", "name": "name"}, names])
            laptop.evaluate(_BURST, [ids, {"path": "spoken", "name": "spoken"}, spoken])
            assert phone.evaluate("burst") == laptop.evaluate("burst") == [200] * 20
            removing.stdout.read()
        assert removing.returncode == 0
        assert [(p.name, p.spoken) for p in map(gallery.by_id, ids)] == [
            *zip(names, spoken, strict=True)
        ]
        assert len(gallery.names()) == 22

        # A page that is out of date undoes nothing.
        phone.get_by_label("Name", exact=True).fill("Benjamin")
        press(phone, "Rename")
        says(phone, "The name was changed")
        laptop.get_by_role("textbox", name="Spoken name").fill("Ben")
        press(laptop, "Save the spoken name")
        expect(laptop.get_by_role("heading", level=1)).to_have_text("Benjamin")
        assert gallery.person("Benjamin").spoken == "Ben"
