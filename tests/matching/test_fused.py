from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from face3d.config import Config
from face3d.frame import Sample
from face3d.matching.fused_score import trust
from face3d.pipeline import Pipeline
from tests.people import names, new_pipeline, recorded


def test_someone_enrolled_without_intensity_is_found_among_many_with_it(demo, demo_samples):
    pipeline = new_pipeline()
    for index in range(8):
        pipeline.gallery.add(f"ben {index}", demo_samples["ben"][index : index + 1])
    unlit = [Sample(replace(s.frame, intensity=None), s.pose) for s in demo_samples["ada"]]
    pipeline.gallery.add("ada", unlit)
    assert names(pipeline, recorded(demo, "probe/ada")[-10:])[-1] == "ada"


def test_without_the_embedding_it_uses_colored_icp(demo, demo_pipeline, tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    plain = Pipeline(demo_pipeline.gallery, Config())
    assert plain.matcher.key != demo_pipeline.matcher.key
    for person, name in (("ada", "ada"), ("ben", "ben"), ("stranger", None)):
        (face,) = plain.process_still(recorded(demo, f"probe/{person}")[-1])
        assert face.name == name
        assert {"registration", "embedding"} & face.candidates[0].cues.keys() == {"registration"}


def test_unlike_company_makes_nobody_easier_to_pass_for(demo, demo_pipeline, demo_samples):
    """Only the allowance for a small gallery may go, and the threshold rises by more."""
    frame, alone = recorded(demo, "probe/stranger")[-1], new_pipeline()
    alone.gallery.add("ada", demo_samples["ada"])
    for index in range(8):
        demo_pipeline.gallery.add(f"ben {index}", demo_samples["ben"][index : index + 2])

    def lead(pipeline):
        (face,) = pipeline.process_still(frame)
        return pipeline.compare(face.sample, "ada").score - face.threshold

    assert lead(demo_pipeline) <= lead(alone)


def test_depth_alone_counts_for_half_against_an_enrolment_that_never_turned(demo_samples):
    turning = [Sample(replace(s.frame, intensity=None), s.pose) for s in demo_samples["ada"]]
    views = np.array([sample.view for sample in turning])
    assert trust("shape", views) == trust("embedding", views[:1]) == 1
    assert trust("shape", views[:1]) == trust("shape", views[[0] * 6]) == pytest.approx(0.5)

    pipeline = new_pipeline()
    pipeline.gallery.add("ada", turning[:1])
    (fit,) = pipeline.match(turning[:1])
    assert fit.score > pipeline.config.decision.threshold  # the very same look is still named
    with patch("face3d.matching.fused.trust", return_value=1.0):
        assert pipeline.match(turning[:1])[0].score == pytest.approx(2 * fit.score)
