"""Names the materials that Unity cannot show as Blender does, and the images that are missing."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from .... import rules
from ....asset import Asset
from ....asset.materials import UnreadableImage
from ....findings import Finding
from ....results import LeftOut


class WornMaterial(NamedTuple):
    """One of Blender's materials on a node, with what Unity will not show of it there."""

    name: str
    user: str
    approximations: tuple[str, ...]
    unreadable_images: tuple[UnreadableImage, ...]
    is_fitted: bool
    """Whether its values or its bake were fitted to the objects that have it."""


def worn_materials(asset: Asset) -> list[WornMaterial]:
    """Each material on the first node that has it, and again wherever it differs."""
    worn: dict[object, WornMaterial] = {}
    for index, node in enumerate(asset.nodes):
        for material in (asset.materials[slot] for slot in node.materials):
            if (surface := material.surface) is None:
                continue
            is_shown = surface.approximations and material.name in asset.material_order(index)
            is_fitted = bool(surface.fitted_to or surface.baked_for)
            traits = surface.approximations if is_shown else (), surface.unreadable_images, is_fitted
            if (surface.source, traits) not in worn:
                worn[surface.source, traits] = WornMaterial(surface.source, node.name, *traits)
    return list(worn.values())


def material_findings(worn: Iterable[WornMaterial]) -> tuple[list[Finding], list[LeftOut]]:
    """One finding for each of Blender's materials and each of its lost images, however many files hold it.

    An image counts once, though Blender may have loaded its file several times, as `rust.png.001` and so on.
    """
    first_users: dict[str, str] = {}
    reasons: dict[str, dict[str, None]] = {}
    lost: dict[tuple[str, str], str] = {}
    left_out: dict[str, LeftOut] = {}
    for name, user, approximations, unreadable_images, _ in worn:
        first_users.setdefault(name, user)
        if approximations:
            reasons.setdefault(name, {}).update(dict.fromkeys(approximations))
        for image, path, trouble in unreadable_images:
            file = posixpath.normpath(path.replace("\\", "/")) if path else image
            lost.setdefault((name, file), f"The image {image} of the material {name} {trouble}: {path}.")
            left_out.setdefault(file, LeftOut("texture", image, f"its file {trouble}"))
    findings = [rules.MISSING_TEXTURE.finding(message, first_users[name]) for (name, _), message in lost.items()]
    findings += (approximation_finding(name, found, first_users[name]) for name, found in reasons.items())
    return findings, list(left_out.values())


def approximation_finding(material: str, reasons: Iterable[str], user: str) -> Finding:
    """`reasons` are clauses, and `user` is an object that has the material."""
    message = f"The material {material} will look different in Unity: {'; '.join(dict.fromkeys(reasons))}."
    return rules.APPROXIMATE_MATERIAL.finding(message, user)
