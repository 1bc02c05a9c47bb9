"""Keeps the proof's verdict on a clip for the next export, which uses it if Blender and the file are unchanged."""

from collections import defaultdict
from collections.abc import Collection, Generator, Sequence

from ...asset import Asset
from ...asset.clip_digests import played_digests, without_poses
from ...blender.reference.clips import ShownClip
from ...blender.state.remembered import recall, remember
from ...files.value_digests import value_digest
from ...verify.proof.binding import Binding
from ...verify.proof.verdict import Verdict
from .clip_proof import ClipProver, ProvenClip

# A frame that is compared alone may round differently than in a run of frames.
_METRES, _DEGREES = 1e-7, 1e-4
_BYTES_PER_FRAME = 200


class StaleClipError(Exception):
    """Blender shows a clip otherwise than at the last export, although its digest is the same."""


def proven_clips(
    prover: ClipProver, clips: Sequence[ShownClip], keys: Sequence[bytes | None]
) -> Generator[str, None, list[ProvenClip]]:
    """Prove each clip, unless it has a verdict from before. Such a clip is compared with Blender on one frame.

    That frame guards against a change that the digest cannot see, which would fool the writer too. If it is off, this
    raises StaleClipError.
    """
    kept = {index: result for index, key in enumerate(keys) if key and (result := recall(key))}
    glanced = yield from prover.prove_one_frame([clips[index] for index in kept])
    for (index, result), now in zip(kept.items(), glanced, strict=True):
        if not all(_is_within(verdict, result.verdicts[number]) for number, verdict in now.verdicts.items()):
            raise StaleClipError(clips[index].expected.name)
    others = [index for index in range(len(clips)) if index not in kept]
    proven = dict(zip(others, (yield from prover.prove([clips[index] for index in others])), strict=True))
    for index, result in proven.items():
        if keys[index]:
            remember(keys[index], result, _BYTES_PER_FRAME * len(clips[index].frames) * len(result.verdicts))
    results = kept | proven
    return [results[index] for index in range(len(clips))]


def verdict_keys(
    clips: Sequence[ShownClip], in_blender: Sequence[bytes | None], bindings: Sequence[Binding], criteria: object
) -> list[bytes | None]:
    """For each clip, a digest of both sides of the comparison, or None if it has none `in_blender`.

    `criteria` are the plain values that decide how the two are compared.
    """
    if not any(in_blender):
        return list(in_blender)
    names = {clip.expected.name for clip in clips}
    models = [(without_poses(each.asset), _keyed_first(each.asset, names), each.conventions) for each in bindings]
    common = value_digest("verdict", bindings[0].expected, models, criteria)
    written = defaultdict(list)
    for number, binding in enumerate(bindings):
        for held, as_played in zip(binding.asset.clips, played_digests(binding.asset), strict=True):
            written[held.name].append((number, as_played))
    keys = []
    for clip, digest in zip(clips, in_blender, strict=True):
        expected = clip.expected._replace(players=frozenset()), sorted(clip.expected.players), clip.is_optional
        in_files = written[clip.expected.name]
        keys.append(value_digest(common, digest, expected, in_files) if digest and in_files else None)
    return keys


def _keyed_first(asset: Asset, names: Collection[str]) -> object:
    """What the first clip keys, if it is one of `names`. That rests as the clip starts, so all clips compare it."""
    return [sorted({curve[:2] for curve in clip.curves}) for clip in asset.clips[:1] if clip.name in names]


def _is_within(frame: Verdict, whole: Verdict) -> bool:
    """Whether one frame shows nothing worse than the whole clip did."""
    known = {(finding.code, finding.object) for finding in whole.findings}
    return (
        frame.metres <= whole.metres + _METRES
        and frame.degrees <= whole.degrees + _DEGREES
        and all((finding.code, finding.object) in known for finding in frame.findings)
    )
