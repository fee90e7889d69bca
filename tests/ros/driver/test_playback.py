from types import SimpleNamespace

import pytest

from face3d_driver import playback


def times(monkeypatch, stamps, rate=1.0, loop=False, until=100.0):
    """When each frame comes out, on a clock that only waiting moves."""
    clock = SimpleNamespace(now=50.0)

    def wait(seconds):
        clock.now += seconds
        return clock.now - 50 > until

    monkeypatch.setattr(playback, "time", SimpleNamespace(monotonic=lambda: clock.now))
    frames = [SimpleNamespace(stamp=stamp) for stamp in stamps]
    played = playback.Playback(frames, loop).play(rate, SimpleNamespace(wait=wait))
    return [clock.now - 50 for _ in played]


def test_irregular_gaps_are_kept_and_scaled(monkeypatch):
    assert times(monkeypatch, [7.0, 7.1, 7.5], rate=2.0) == pytest.approx([0, 0.05, 0.25])


def test_hours_between_visits_and_jumps_back_cost_no_wait(monkeypatch):
    assert times(monkeypatch, [0.0, 7200.0, 5.0, 5.5]) == pytest.approx([0, 2, 2, 2.5])


def test_a_loop_pauses_between_rounds(monkeypatch):
    assert times(monkeypatch, [0.0, 0.5], loop=True, until=2.2) == pytest.approx([0, 0.5, 1.5, 2])
    assert times(monkeypatch, [], loop=True) == []
