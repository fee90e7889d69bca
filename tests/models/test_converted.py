import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from face3d.models.converted import converted

WEIGHTS = np.arange(1, 2001, dtype=np.float32)


def network():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    product, weights = helper.make_node("Mul", "xw", "y"), numpy_helper.from_array(WEIGHTS, "w")
    graph = helper.make_graph([product], "net", [x], [y], [weights])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    return model.SerializeToString()


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Checks the network's answer, and tells whether it had to be converted."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def load():
        model, conversions = network(), []
        session = converted("net-1", lambda: conversions.append(model) or model)
        assert session.run(None, {"x": np.ones(1, "f4")})[0] == pytest.approx(WEIGHTS)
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
