"""Drops the needless keys of a model's clips, and keeps the result for an export in which a clip is the same."""

from dataclasses import replace

from ...asset import Asset
from ...asset.clip_digests import memory_size, played_digests, without_poses
from ...blender.state.remembered import recall, remember
from ...files.value_digests import value_digest
from ...prepare.keys import with_fewer_keys


def with_thinned_clips(asset: Asset) -> Asset:
    """The same as `with_fewer_keys`."""
    if len(asset.clips) < 2:
        return with_fewer_keys(asset)
    model = value_digest(replace(without_poses(asset), materials=()))
    keys = [("thinned", model, digest) for digest in played_digests(asset)]
    clips = {key: clip for key in keys if (clip := recall(key))}
    others = {key: clip for key, clip in zip(keys, asset.clips, strict=True) if key not in clips}
    for key, clip in zip(others, with_fewer_keys(replace(asset, clips=tuple(others.values()))).clips, strict=True):
        clips[key] = clip
        remember(key, clip, memory_size(clip))
    return replace(asset, clips=tuple(clips[key] for key in keys))
