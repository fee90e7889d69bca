import random
from types import SimpleNamespace

from face3d.io.pairing import Pairer, stamp_of
from face3d.io.sensor import SensorSettings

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


def test_time_that_jumps_back_still_pairs():
    pairer = started()
    for stamp in (5, 6, 1, 2):
        pairer.add("intensity", at(stamp))
        assert stamp_of(pairer.add("depth", at(stamp))[0].intensity) == stamp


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
