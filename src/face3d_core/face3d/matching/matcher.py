"""What every recognition method gives the pipeline."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from face3d.face import Candidate, Template
from face3d.frame import Sample

if TYPE_CHECKING:
    from face3d.matching.people import People


class Matcher(Protocol):
    """Holds nothing about any track, and may be called from several threads."""

    key: str  # changes with the method, its weights and any setting that shapes a template

    def picture(self, look: Sample) -> Sample:
        """The look whose picture it goes by: `look` itself, or one from a second lens."""

    def template(self, samples: Sequence[Sample]) -> Template:
        """Describe one person."""

    def match(self, looks: Sequence[Sample], people: "People") -> list[Candidate]:
        """Score a few looks at one face, oldest first, against the people it may be.

        A score is a calibrated log-likelihood ratio. Someone with whom nothing could be compared
        is left out. `Candidate.sample` comes from `people.sample_ids`.
        """
