from dataclasses import replace

import numpy as np
import pytest

from face3d.config import Config
from face3d.config.embedding import EmbeddingSettings
from face3d.config.loading import load_config
from face3d.errors import Face3dError
from face3d.frame import Sample
from face3d.matching.embedder import FETCHED, load_embedder
from face3d.methods.fused.comparison import CONDITIONS, CUES, Comparison
from face3d.methods.fused.matcher import Fused
from face3d.methods.fused.network import missing_network, shipped_table
from face3d.methods.fused.score import ScoreTable
from face3d.models import catalogue
from face3d.pipeline import Pipeline
from tests.models.thin_networks import write_network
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


def test_a_score_is_the_sum_of_its_cues(demo, demo_pipeline):
    (face,) = demo_pipeline.process_still(recorded(demo, "probe/ada")[-1])
    own, other = face.candidates
    assert own.cues.keys() == {"embedding", "conditions"}
    assert own.score == pytest.approx(sum(own.cues.values()))
    assert own.cues["embedding"] > other.cues["embedding"]


def test_a_larger_likeness_never_scores_less():
    table, rng = Fused(EmbeddingSettings()).table, np.random.default_rng(0)
    likeness = rng.normal(0.3, 0.3, (500, len(CUES)))
    likeness[np.arange(len(CUES)) < rng.integers(3, size=(500, 1))] = np.nan
    conditions = rng.random((500, len(CONDITIONS))) * (rng.random((500, len(CONDITIONS))) < 0.3)
    conditions[:, :3] = 1, 1, 0
    crowd, company = rng.random(likeness.shape) * 0.5, rng.integers(50, size=likeness.shape)
    low, high = (
        np.nansum(
            [*table.cues(Comparison(likeness + more, conditions, crowd, company)).values()], 0
        )
        for more in (0, 0.1)
    )
    assert np.isfinite(low).all()
    assert (high >= low - 1e-9).all()


@pytest.mark.parametrize("network", ["mbf", "mfn", "dlib"])
def test_each_network_that_ships_with_a_table_names_people(demo, demo_pipeline, network):
    if catalogue.find_model(FETCHED[network]) is None:
        pytest.skip(f"{network} is not installed")
    pipeline = Pipeline(demo_pipeline.gallery, load_config(None, {"embedding.network": network}))
    assert pipeline.matcher.embedder.network == network
    for person, name in (("ada", "ada"), ("ben", "ben"), ("stranger", None)):
        assert pipeline.process_still(recorded(demo, f"probe/{person}")[-1])[0].name == name


def test_a_network_needs_the_table_that_was_made_for_it(tmp_path):
    own = {
        "network": "arcface",
        "file": write_network(tmp_path / "own.onnx", [1, 3, 112, 112], 512),
    }
    with pytest.raises(Face3dError, match=r"no score table for arcface.*calibrate_fused"):
        Fused(EmbeddingSettings(**own))
    with pytest.raises(Face3dError, match="made for another network"):
        Fused(EmbeddingSettings(**own, table=str(shipped_table("mbf"))))
    with pytest.raises(Face3dError, match="not a score table"):
        Fused(EmbeddingSettings(**own, table=own["file"]))
    key = np.array(load_embedder(EmbeddingSettings(**own)).key)
    replace(ScoreTable.load(shipped_table("mbf")), weights_key=key).save(tmp_path / "own.npz")
    assert Fused(EmbeddingSettings(**own, table=str(tmp_path / "own.npz"))).embedder.key == key


def test_without_the_default_network_the_next_best_runs_and_that_is_said(tmp_path, monkeypatch):
    (tmp_path / catalogue.DLIB_EMBEDDING).symlink_to(catalogue.find_model(catalogue.DLIB_EMBEDDING))
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    assert Fused(EmbeddingSettings()).embedder.network == "dlib"
    assert "face3d models fetch" in missing_network(EmbeddingSettings())
    assert missing_network(EmbeddingSettings(network="dlib")) is None
    with pytest.raises(Face3dError, match="models fetch mbf"):
        Fused(EmbeddingSettings(network="mbf"))
