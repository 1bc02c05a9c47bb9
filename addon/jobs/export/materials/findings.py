"""Names the materials that Unity cannot show as Blender does, and the images that are missing."""

import posixpath
from collections.abc import Iterable

from .... import rules
from ....asset import Asset
from ....findings import Finding
from ....results import LeftOut


def material_findings(assets: Iterable[Asset]) -> tuple[list[Finding], list[LeftOut]]:
    """One finding for each of Blender's materials and each of its lost images, however many files hold it.

    An image counts once, though Blender may have loaded its file several times, as `rust.png.001` and so on.
    """
    first_users: dict[str, str] = {}
    reasons: dict[str, dict[str, None]] = {}
    lost: dict[tuple[str, str], str] = {}
    left_out: dict[str, LeftOut] = {}
    for asset in assets:
        for index, node in enumerate(asset.nodes):
            for material in (asset.materials[slot] for slot in node.materials):
                if (surface := material.surface) is None:
                    continue
                name = surface.source
                first_users.setdefault(name, node.name)
                if surface.approximations and material.name in asset.material_order(index):
                    reasons.setdefault(name, {}).update(dict.fromkeys(surface.approximations))
                for image, path, trouble in surface.unreadable_images:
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
