from pathlib import Path

import pytest

from face3d.config import Config
from face3d.config.loading import changed, dotted, load_config, settings_yaml
from face3d.errors import Face3dError


def load(tmp_path, text, **writing):
    (tmp_path / "c.yaml").write_text(text, **writing)
    return load_config(tmp_path / "c.yaml")


def test_overrides_beat_the_file_which_beats_the_defaults(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "sensor:\n  roll: 90\n  radial: true\ndecision.threshold: 1e1\n"
    )
    config = load_config(tmp_path / "c.yaml", {"sensor.roll": "180"})
    assert changed(config) == {"sensor.roll": 180, "sensor.radial": True, "decision.threshold": 10}


def test_the_default_gallery_is_in_the_users_data_folder(monkeypatch):
    monkeypatch.delenv("XDG_DATA_HOME")
    assert Config().gallery == Path.home() / ".local/share/face3d/gallery.db"


def test_a_gallery_is_relative_to_the_file_that_names_it(tmp_path):
    assert load(tmp_path, "gallery: g.db").gallery == tmp_path / "g.db"
    assert load(tmp_path, "gallery: ~/g.db").gallery == Path.home() / "g.db"


def test_what_is_written_is_read_back(tmp_path):
    config = load_config(None, {"gallery": '/a: b/"José" #1', "decision.threshold": 1e-7})
    assert load(tmp_path, settings_yaml(dotted(config)), encoding="utf-8") == config


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, encoding):
    text = "# é\nMethod: Colored_ICP\nsensor:\ndecision:\n    Threshold: '7'  \n"
    config = load(tmp_path, text, encoding=encoding, newline="\r\n")
    assert changed(config) == {"method": "colored_icp", "decision.threshold": 7}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("threshold: 3", "did you mean decision.threshold"),
        ("sensor:\n  rol: 90", "did you mean sensor.roll"),
        ("sensor.roll: 45", "sensor.roll: should be a multiple of 90, not 45"),
        ("decision.threshold: 7,5", "decision.threshold: .* not '7,5'"),
        ("decision.threshold: .nan", "finite"),
        ("decision.threshold: true", "not a setting that is true or false"),
        ("decision.threshold: 1\ndecision:\n  threshold: 2", "set twice"),
        ("decision:\n  threshold:", "decision.threshold has no value"),
        ("method: best", "'fused'"),
        ("gallery: ''", "gallery"),
        ("- a", "key: value"),
        ("a: [", "line 1"),
    ],
)
def test_causes(tmp_path, text, cause):
    with pytest.raises(Face3dError, match=rf"c\.yaml: .*{cause}") as refusal:
        load(tmp_path, text)
    assert "\n" not in str(refusal.value)
