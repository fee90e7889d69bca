"""Which embedding network `fused` runs, and the score table that goes with it."""

import logging
import zipfile
from functools import cache
from pathlib import Path

from face3d.config.embedding import EmbeddingSettings, Network
from face3d.errors import Face3dError
from face3d.matching.embedder import FETCHED, Embedder, load_embedder
from face3d.methods.fused.score import ScoreTable
from face3d.models import catalogue, weights

logger = logging.getLogger(__name__)

_BEST_FIRST: tuple[Network, ...] = ("mbf", "mfn", "dlib")


def shipped_table(network: str) -> Path:
    return weights.FOLDER / f"scores_{network}.npz"


def load_network(settings: EmbeddingSettings) -> tuple[Embedder | None, ScoreTable]:
    """Unless the user chose one, the best network that is installed, or none."""
    if warning := missing_network(settings):
        _say_once(warning)
    if _is_open(settings):
        if (network := _installed()) is None:
            return None, ScoreTable.load(shipped_table(_BEST_FIRST[0]))
        settings = settings.model_copy(update={"network": network})
    embedder = load_embedder(settings)
    path = Path(settings.table).expanduser() if settings.table else shipped_table(embedder.network)
    if not settings.table and not path.exists():
        raise Face3dError(
            f"fused has no score table for {embedder.network}: make one with "
            "`python -m training.calibrate_fused`, and name it in embedding.table"
        )
    try:
        table = ScoreTable.load(path)
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise Face3dError(f"{path} is not a score table: {error}") from error
    if table.weights_key != embedder.key:
        raise Face3dError(f"the score table {path} was made for another network than this one")
    return embedder, table


def missing_network(settings: EmbeddingSettings) -> str | None:
    """What to tell a user who chose no network and lacks the default one."""
    if not _is_open(settings) or (network := _installed()) == _BEST_FIRST[0]:
        return None
    return (
        f"the face embedding {_BEST_FIRST[0]} is not installed, so fewer faces are named "
        f"{f'with {network}' if network else 'without one'}: run `face3d models fetch`"
    )


def _is_open(settings: EmbeddingSettings) -> bool:
    return settings.network == "auto" and not settings.file


def _installed() -> Network | None:
    return next((each for each in _BEST_FIRST if catalogue.find_model(FETCHED[each])), None)


@cache
def _say_once(warning: str) -> None:
    logger.warning("%s", warning)
