import numpy as np
import pytest

from face3d.methods.icp_and_svm import svm


def cluster(rng, centre, count, spread):
    points = centre + rng.normal(0, spread, (count, len(centre)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("counts", "size", "spread"), [((1, 1), 128, 0.3), ((15, 4), 128, 0.3), ((15, 15), 3, 1.5)]
)
def test_decisions_are_those_of_scikit_learn(counts, size, spread):
    reference = pytest.importorskip("sklearn.svm")
    rng = np.random.default_rng(0)
    positive, negative = (cluster(rng, rng.normal(0, 1, size), count, spread) for count in counts)
    theirs = reference.SVC(kernel="linear", C=svm.PENALTY, tol=1e-5)
    theirs.fit(np.vstack([positive, negative]), np.repeat([1, -1], counts))
    points = cluster(rng, np.zeros(size), 5, 1)
    ours = [svm.decision(positive, negative, point) for point in points]
    assert ours == pytest.approx(theirs.decision_function(points), abs=0.02)


def test_confidence_is_high_at_home_and_shared_between_twins():
    rng = np.random.default_rng(1)
    a, b, c = (cluster(rng, rng.normal(0, 1, 128), 6, 0.3) for _ in range(3))
    assert svm.confidences([a[1:], b, c], a[0])[0] > 0.9
    assert svm.confidences([a[1:], a[1:], c], a[0]) == pytest.approx([0.5, 0.5, 0], abs=0.03)
    assert svm.confidences([b], a[0]) == pytest.approx([1.0])
