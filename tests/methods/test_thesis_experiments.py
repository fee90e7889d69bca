"""The first thesis's two experiments (its A.1 and 5.4), on simulated heads."""

from dataclasses import replace

import numpy as np
import pytest

from face3d.config.thesis import ThesisSettings
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import turn
from face3d.matching.people import People
from face3d.methods.icp_and_svm.colored_icp import ColoredIcp
from face3d.methods.icp_and_svm.projection_25d import Projection25d
from face3d.registration.mean_face import refine, sample_at
from face3d.registration.pairwise import Prepared, register_samples
from face3d.simulation.actors import facing_camera, place
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import random_person
from training.staging import as_mask

CHEEKS = np.array([[-0.042, -0.008], [0.042, -0.008]])


def pressed(head, places, depths, width):
    """`head` with its face pushed in by `depths` round `places`."""
    apart = np.linalg.norm(head.shape[:, None, :2] - places, axis=2)
    push = np.exp(-((apart / width) ** 2)) @ np.asarray(depths) * (head.shape[:, 2] > -0.09)
    return replace(head, shape=(head.shape - np.outer(push, (0, 0, 1))).astype(np.float32))


def capture(head, rng, spread=6.0):
    body = facing_camera((0, 0, rng.uniform(0.5, 0.7)))
    actor = as_mask(place(head, body, turn(*rng.normal(0, spread, 3)), {}))
    frame = TofCamera().capture(actor.meshes, rng)
    return sample_at(frame, refine(frame, actor.pose).pose)


@pytest.fixture(scope="module")
def head(head_model):
    return replace(random_person(head_model, 11), glasses=())


def test_the_points_that_do_not_fit_are_in_the_dents(head):
    rng = np.random.default_rng(0)
    whole = Prepared(capture(head, rng, 1))
    dented = register_samples(
        Prepared(capture(pressed(head, CHEEKS, [0.014] * 2, 0.014), rng, 1)), whole
    )
    again = register_samples(Prepared(capture(head, rng, 1)), whole)

    def unfit(pair):
        """The share of points over 3 mm off: in the dents, and on the rest of the inner face."""
        apart = np.linalg.norm(pair.source[:, None, :2] - CHEEKS, axis=2).min(axis=1)
        inner = np.linalg.norm(pair.source, axis=1) < 0.075
        off = ~(pair.fit.residuals < 0.003)
        return off[apart < 0.009].mean(), off[inner & (apart > 0.028)].mean()

    in_dents, elsewhere = unfit(dented)
    assert in_dents > 0.9
    by_noise = unfit(again)
    assert max(by_noise) < 0.03
    assert elsewhere == pytest.approx(by_noise[1], abs=0.02)
    assert dented.fit.geometric_error > 1.5 * again.fit.geometric_error


@pytest.mark.parametrize("method", [ColoredIcp, Projection25d])
def test_two_like_masks_that_are_stuffed_differently_are_told_apart(head, method):
    rng = np.random.default_rng(1)
    places = np.array([*CHEEKS, (0, 0.065), (0, -0.065)])
    masks = {
        "one": pressed(head, places, [0.002, -0.002, 0.002, 0], 0.025),
        "other": pressed(head, places, [-0.001, 0.001, -0.001, 0.003], 0.025),
    }
    gallery, matcher = Gallery.in_memory(), method(ThesisSettings())
    for name, mask in masks.items():
        gallery.add(name, [capture(mask, rng) for _ in range(5)])
    people = People(gallery, matcher)
    for name in [*masks] * 5:
        candidates = matcher.match([capture(masks[name], rng)], people)
        assert max(candidates, key=lambda candidate: candidate.score).name == name
