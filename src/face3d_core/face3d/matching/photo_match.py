"""The `fused` method for a probe that is a photo."""

from face3d.face import Candidate
from face3d.frame import Sample
from face3d.matching.embedder import Embedder
from face3d.matching.fused import ids_by_kind, nearest_view, shortlist_query
from face3d.matching.fused_score import PHOTO_FILE
from face3d.matching.people import People
from face3d.matching.photo_look import PhotoLook, photo_look, unpacked
from face3d.matching.photo_score import colour_terms, pair_with, photo_terms
from face3d.matching.score_tables import weigh

_SHORTLIST = 64  # a profile is less like its person's descriptor than a ToF frame is


def match_photo(sample: Sample, people: People, embedder: Embedder | None) -> list[Candidate]:
    look = photo_look(sample, embedder)
    names = people.shortlist(shortlist_query(look.signature), _SHORTLIST)
    return [found for name in names if (found := _candidate(name, look, sample, people))]


def _candidate(name: str, look: PhotoLook, sample: Sample, people: People) -> Candidate | None:
    template, (measured, photos) = people.template(name), ids_by_kind(people, name)
    others = people.total - template["descriptor"]
    if photos:
        pairing = pair_with(look, unpacked(template))
        scored, sample_id = photo_terms(look, pairing, others), photos[pairing.place]
    else:
        place, angle = nearest_view(template, sample)
        scored = colour_terms(look.signature, template["descriptor"], others, angle)
        sample_id = measured[place]
    if scored is None:
        return None
    cues = weigh(PHOTO_FILE, *scored)
    return Candidate(name, sum(cues.values()), cues, sample_id)
