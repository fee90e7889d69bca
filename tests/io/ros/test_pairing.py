import random
from types import SimpleNamespace

import pytest

from face3d.config.sensor import SensorSettings
from face3d.io.ros.pairing import Pairer, stamp_of

SENSOR = SensorSettings(input="images", depth_topic="/d", intensity_topic="/i", info_topic="/c")


def at(seconds):
    stamp = SimpleNamespace(sec=int(seconds), nanosec=round(seconds % 1 * 1e9))
    return SimpleNamespace(header=SimpleNamespace(stamp=stamp))


def started():
    pairer = Pairer(SENSOR)
    pairer.add("info", at(0))
    return pairer


def test_every_depth_comes_out_once_in_order_with_its_own_intensity():
    for seed in range(50):
        rng, pairer, events, lit = random.Random(seed), started(), [], set()
        stamps = [round(i / 30 + rng.choice([0, 0, 0.01]), 4) for i in range(1, 60)]
        for stamp in stamps:
            events.append((stamp, "depth", stamp))
            if rng.random() < 0.9:
                lit.add(stamp)
                events.append((stamp + rng.uniform(-0.01, 0.01), "intensity", stamp + 0.001))
        out = [c for _, role, stamp in sorted(events) for c in pairer.add(role, at(stamp))]
        out += pairer.flush()
        assert [round(stamp_of(c.depth), 4) for c in out] == stamps
        assert {round(stamp_of(c.intensity) - 0.001, 4) for c in out if c.intensity} == lit
        assert all(stamp_of(c.intensity) - stamp_of(c.depth) < 0.002 for c in out if c.intensity)


def test_depth_stops_waiting_for_absent_intensity_and_starts_again_when_it_is_back():
    pairer = started()
    for second in range(20):
        out = pairer.add("depth", at(second))
    assert [stamp_of(capture) for capture in out] == [19]
    assert pairer.add("intensity", at(19)) == []
    assert pairer.add("depth", at(20)) == []
    assert pairer.add("intensity", at(20))[0].intensity is not None


def test_frames_during_start_up_wait_for_the_calibration():
    pairer = Pairer(SENSOR)
    assert pairer.add("depth", at(1)) == pairer.add("intensity", at(1)) == []
    (capture,) = pairer.add("info", at(0))
    assert capture.intensity is not None


def test_the_first_picture_waits_for_its_calibration_but_not_for_ever():
    for comes in (True, False):
        pairer = Pairer(SENSOR.model_copy(update={"intensity_info_topic": "/ci"}))
        pairer.add("info", at(0))
        assert pairer.add("intensity", at(1)) == pairer.add("depth", at(1)) == []
        later = [("intensity_info", 1)] if comes else [("depth", second) for second in (2, 3, 4)]
        first, *_ = (c for role, second in later for c in pairer.add(role, at(second)))
        assert (stamp_of(first.intensity), first.intensity_info is not None) == (1, comes)


def test_time_that_jumps_back_still_pairs():
    pairer = started()
    for stamp in (5, 6, 1, 2):
        pairer.add("intensity", at(stamp))
        assert stamp_of(pairer.add("depth", at(stamp))[0].intensity) == stamp


def paired_gaps(role, period, offset):
    """How far each of 30 frames a second is from its image, which arrives 20 ms late."""
    pairer = Pairer(SENSOR.model_copy(update={"intensity_topic": "", f"{role}_topic": "/p"}))
    pairer.add("info", at(0))
    events = [(5 + i / 30, "depth", 5 + i / 30) for i in range(30)]
    stamps = (5 + offset + i * period for i in range(-1, round(1 / period) + 1))
    events += [(stamp + 0.02, role, stamp) for stamp in stamps]
    out = [c for _, role, stamp in sorted(events) for c in pairer.add(role, at(stamp))]
    assert len(out) == 30
    return [getattr(c, role) and abs(stamp_of(getattr(c, role)) - stamp_of(c.depth)) for c in out]


@pytest.mark.parametrize("role", ["intensity", "color"])
@pytest.mark.parametrize("offset", [0.012, -0.012, 0.021])
def test_a_free_running_image_is_paired_with_the_nearest_depth(role, offset):
    assert paired_gaps(role, 1 / 30, offset) == pytest.approx([0.012] * 30, abs=0.001)


def test_colour_at_half_the_rate_serves_two_frames():
    assert paired_gaps("color", 1 / 15, 0.0) == pytest.approx([0, 1 / 30] * 15, abs=1e-6)


@pytest.mark.parametrize("role", ["intensity", "color"])
@pytest.mark.parametrize(("offset", "paired"), [(0.033, 5), (-0.033, 5), (0.06, 0)])
def test_an_image_may_be_stamped_a_frame_apart_but_not_two(role, offset, paired):
    pairer, out = Pairer(SENSOR.model_copy(update={f"{role}_topic": "/p"}), 30, True), []
    pairer.add("info", at(0))
    for second in range(1, 6):
        out += pairer.add("depth", at(second)) + pairer.add(role, at(second + offset))
    assert sum(getattr(c, role) is not None for c in out + pairer.flush()) == paired


def test_a_colour_topic_that_is_only_offered_costs_no_time_and_no_warning():
    pairer = Pairer(SENSOR.model_copy(update={"color_topic": "/rgb"}))
    pairer.add("info", at(0))
    for second in range(1, 9):
        pairer.add("depth", at(second), second)
        assert len(pairer.add("intensity", at(second), second)) == 1
    assert pairer.problem(8.0) is None


def problem_with(**offsets):
    pairer = Pairer(SENSOR)
    assert pairer.problem(0.0) is None
    for step in range(40):
        for role, offset in offsets.items():
            pairer.add(role, at(step + offset), step / 10)
    return pairer.problem(4.0)


def test_what_is_missing_or_mismatched_is_named_within_five_seconds():
    assert problem_with() == "no message on /d for 4 s"
    assert problem_with(depth=0, intensity=0) == "depth arrives, but no CameraInfo on /c"
    assert problem_with(depth=0, info=0) == "no message on /i; using depth alone"
    assert "/i are 0.250 s from the depth's" in problem_with(depth=0, info=0, intensity=-0.25)
    assert problem_with(depth=0, info=0, intensity=0) is None
