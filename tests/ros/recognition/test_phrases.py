import pytest

from face3d.enrolment.hints import Hint
from face3d.errors import Face3dError
from face3d_recognition.speech.phrases import read_phrases


def test_the_english_phrases_cover_every_hint():
    phrases = read_phrases("en")
    assert list(phrases) == [hint.code for hint in Hint]
    assert all(phrases.values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_translation_is_read_as_an_editor_saves_it(tmp_path, encoding):
    text = 'Closer:  Näher, bitte.  \r\n\r\ndone: "Fertig: danke!"\r\nfake: No\r\ndark:\r\n'
    (tmp_path / "de ü.yaml").write_bytes(text.encode(encoding))
    expected = {"closer": "Näher, bitte.", "done": "Fertig: danke!", "fake": "No", "dark": ""}
    assert read_phrases(str(tmp_path / "de ü.yaml")) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("turn_lft: x", "did you mean turn_left"),
        ("done: Fertig: danke", "line 1"),
        ("done: [a]", "put it in quotes"),
        ("done: a\nDone: b", "twice"),
        ("done: " + "a" * 501, "over 500"),
        ("# nothing", "no phrase"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / "de.yaml").write_text(text)
    with pytest.raises(Face3dError, match=rf"de\.yaml.*{cause}"):
        read_phrases(str(tmp_path / "de.yaml"))
