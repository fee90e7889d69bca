import logging
import os

import pytest

from face3d.errors import Face3dError
from face3d.evaluation.workers import spread


def test_each_warning_of_the_workers_is_given_once_and_in_order(caplog):
    warn = logging.getLogger("face3d.somewhere").warning
    assert list(spread(warn, ["one", "two", "one", "three"], 2)) == [None] * 4
    assert caplog.messages == ["one", "two", "three"]


def test_a_worker_that_dies_is_a_refusal_and_no_hang():
    with pytest.raises(Face3dError, match="died"):
        list(spread(os._exit, [1, 1], 2))
