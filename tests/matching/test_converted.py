import numpy as np
import pytest

from face3d.matching.converted import converted
from face3d.onnx_graph import Graph

WEIGHTS = np.arange(1.0, 2001.0)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Checks the network's answer, and tells whether it had to be converted."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def load():
        graph, conversions = Graph([1]), []
        model = graph.serialise(graph.add("Mul", Graph.INPUT, WEIGHTS))
        session = converted("net-1", lambda: conversions.append(model) or model)
        assert session.run(None, {Graph.INPUT: np.ones(1, "f4")})[0] == pytest.approx(WEIGHTS)
        return bool(conversions)

    return load


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:999], lambda data: data[:999] + bytes(999) + data[1998:]],
    ids=["empty", "cut off", "zeroed weights"],
)
def test_a_damaged_network_is_converted_again(load, tmp_path, damage):
    assert [load(), load()] == [True, False]
    (file,) = tmp_path.rglob("*.onnx")
    file.write_bytes(damage(file.read_bytes()))
    assert [load(), load()] == [True, False]


def test_a_network_runs_where_it_cannot_be_kept(load, tmp_path):
    (tmp_path / "cache").touch()
    assert [load(), load()] == [True, True]
