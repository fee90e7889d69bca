"""The `fused` method where the probe or the person comes from photos."""

from collections.abc import Sequence

import numpy as np

from face3d.face import Candidate
from face3d.frame import Array, Sample
from face3d.matching.embedder import Embedder
from face3d.matching.fused import ids_by_kind, nearest_view, shortlist_query
from face3d.matching.matcher import Template
from face3d.matching.pattern import infrared_pattern, likeness
from face3d.matching.people import People
from face3d.matching.photo_look import PhotoLook, packed, photo_look, unpacked
from face3d.matching.photo_score import best_cues, colour_terms, pair_with, photo_terms, tof_terms

# A face that was rebuilt from few photos is nearer the mean one, and strangers fit it better. They
# are too rare to calibrate on, so each missing photo costs a set part of the score.
_ENOUGH_PHOTOS, _PHOTO_SHORT = 5, 0.5
_SHORTLIST = 64  # a profile is less like its person's descriptor than a ToF frame is


def photo_template(samples: Sequence[Sample], embedder: Embedder | None) -> Template:
    """What a person's photos add to their template. Only those with nothing else get a pattern."""
    photos = np.array([sample.is_photo for sample in samples])
    looks = [photo_look(sample, embedder) for sample in samples if sample.is_photo]
    rebuilt = {"pattern": infrared_pattern(samples)} if photos.all() else {}
    return packed(looks) | {"photos": photos} | rebuilt


def match_photo(sample: Sample, people: People, embedder: Embedder | None) -> list[Candidate]:
    look = photo_look(sample, embedder)
    names = people.shortlist(shortlist_query(look.signature), _SHORTLIST)
    return [found for name in names if (found := _candidate(name, look, sample, people))]


def match_rebuilt(
    names: Sequence[str], probe: Array, looks: Sequence[Sample], people: People
) -> list[Candidate]:
    """ToF looks, with their signature, against people who have only photos."""
    pattern, found = infrared_pattern(looks), []
    for name in names:
        template = people.template(name)
        person, (place, angle) = template["descriptor"], nearest_view(template, looks[-1])
        texture = likeness(pattern, template["pattern"])[0]
        cues = best_cues(tof_terms(probe, person, people.total - person, angle, texture))
        cues["conditions"] -= _PHOTO_SHORT * max(_ENOUGH_PHOTOS - len(template["views"]), 0)
        found.append(Candidate(name, sum(cues.values()), cues, people.sample_ids(name)[place]))
    return found


def _candidate(name: str, look: PhotoLook, sample: Sample, people: People) -> Candidate | None:
    template, (measured, photos) = people.template(name), ids_by_kind(people, name)
    others = people.total - template["descriptor"]
    if photos:
        pairing = pair_with(look, unpacked(template))
        ways, sample_id = photo_terms(look, pairing, others), photos[pairing.place]
    else:
        place, angle = nearest_view(template, sample)
        ways = colour_terms(look.signature, template["descriptor"], others, angle)
        sample_id = measured[place]
    if not ways:
        return None
    cues = best_cues(ways)
    return Candidate(name, sum(cues.values()), cues, sample_id)
