"""A finding in the few words that fit a row of the list or a stretch of the timeline."""

from ...findings import Finding

_TITLES = {
    "euler-flip": "flip",
    "quaternion-flip": "flip",
    "negative-scale": "mirrored",
    "unapplied-scale": "scaled",
    "shape-keys-lost": "shape keys",
    "playback-drift": "drift",
    "export-mismatch": "mismatch",
    "helper-exported": "helper",
    "rotation-jump": "jump",
    "shear-when-turned": "may shear",
}


def cause_of(finding: Finding) -> str:
    return _TITLES.get(finding.code) or finding.code.replace("-", " ")


def title_of(finding: Finding) -> str:
    return f"{finding.bone or finding.object or 'File'}: {cause_of(finding)}"
