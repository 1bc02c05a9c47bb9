"""Skeletons as Assets: built after the habits of well-known rigs, or from what Unity recorded."""

from dataclasses import replace

import numpy as np

from trueup.asset import Asset, AssetNode, Cluster, Mesh

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Little")


def asset_of(rows, weighted=()):
    """`rows` are (name, parent, world position), parents first. A row without a parent is an armature."""
    index = {name: row for row, (name, _, _) in enumerate(rows)}
    world = np.array([point for _, _, point in rows], dtype=float)
    parents = np.array([index.get(parent, -1) for _, parent, _ in rows])
    nodes = tuple(AssetNode(row, name, "bone" if parent else "armature") for row, (name, parent, _) in enumerate(rows))
    one = np.zeros(1, dtype=int)
    skin = tuple(Cluster(index[name], one, np.ones(1), np.eye(4), np.eye(4)) for name in weighted)
    meshes = (Mesh("Body", np.zeros((1, 3)), one, one + 1, np.zeros((1, 3)), skin=skin),) if skin else ()
    local = world - np.where(parents[:, None] >= 0, world[parents], 0)
    return Asset(nodes, parents, local, np.tile([0.0, 0, 0, 1], (len(rows), 1)), np.ones_like(local), meshes)


def recorded_asset(skeleton):
    """A `.meta`'s rows of (name, parent, position, rotation, scale), back in the file's right-handed axes."""
    rows, index = [], {}
    pending = list(skeleton)
    names = {row[0] for row in pending}
    while pending:
        ready = [row for row in pending if row[1] in index or row[1] not in names]
        pending = [row for row in pending if row not in ready]
        for row in ready:
            index[row[0]] = len(rows)
            rows.append(row)
    parents = np.array([index.get(row[1], -1) for row in rows])
    nodes = tuple(AssetNode(number, row[0], "bone" if number else "armature") for number, row in enumerate(rows))
    positions, rotations, scales = (np.array([row[column] for row in rows], dtype=float) for column in (2, 3, 4))
    return Asset(nodes, parents, positions * (-1, 1, 1), rotations * (1, -1, -1, 1), scales)


# Names by place: trunk, neck, then clavicle to hand and thigh to toes. `{}` is the side.
STYLES = {
    "mixamo": (
        ("Left", "Right"),
        "m:Hips m:Spine m:Spine1 m:Spine2",
        "m:Neck m:Head",
        "m:{}Shoulder m:{}Arm m:{}ForeArm m:{}Hand",
        "m:{}UpLeg m:{}Leg m:{}Foot m:{}ToeBase",
    ),
    "unreal": (
        "lr",
        "pelvis spine_01 spine_02 spine_03 spine_04 spine_05",
        "neck_01 neck_02 head",
        "clavicle_{} upperarm_{} lowerarm_{} hand_{}",
        "thigh_{} calf_{} foot_{} ball_{}",
    ),
    "biped": (
        "LR",
        "Bip01_Pelvis Bip01_Spine Bip01_Spine1 Bip01_Spine2",
        "Bip01_Neck Bip01_Head",
        "Bip01_{}_Clavicle Bip01_{}_UpperArm Bip01_{}_Forearm Bip01_{}_Hand",
        "Bip01_{}_Thigh Bip01_{}_Calf Bip01_{}_Foot Bip01_{}_Toe0",
    ),
    "maya": (
        "LR",
        "Root_M Spine1_M Chest_M",
        "Neck_M Head_M",
        "Scapula_{} Shoulder_{} Elbow_{} Wrist_{}",
        "Hip_{} Knee_{} Ankle_{} Toes_{}",
    ),
    "daz": (
        "lr",
        "hip abdomenLower abdomenUpper chestLower chestUpper",
        "neckLower neckUpper head",
        "{}Collar {}ShldrBend {}ForearmBend {}Hand",
        "{}ThighBend {}Shin {}Foot {}Toe",
    ),
    "rigify": (
        "LR",
        "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.003",
        "DEF-spine.004 DEF-spine.005 DEF-spine.006",
        "DEF-shoulder.{} DEF-upper_arm.{} DEF-forearm.{} DEF-hand.{}",
        "DEF-thigh.{} DEF-shin.{} DEF-foot.{} DEF-toe.{}",
    ),
    "mmd": ("左右", "腰 上半身 上半身2", "首 頭", "{}肩 {}腕 {}ひじ {}手首", "{}足 {}ひざ {}足首 {}つま先"),
}


def human(style, droop=0.0, splits=0, twists=False, tips=False, fingers=True):
    """The rows of a figure, and the map that is right for it. `droop` lowers the arms, in degrees."""
    sides, *chains = STYLES[style]
    trunk, neck, arm, leg = (chain.split() for chain in chains)
    rows = [("Rig", None, (0, 0, 0)), ("root", "Rig", (0, 0, 0))]
    right = {"Hips": trunk[0], "Spine": trunk[1], "Head": neck[-1]}

    def chain(parent, names, points, limb=slice(0)):
        points = np.array(points, dtype=float)
        for row, name in enumerate(names):
            rows.append((name, parent, points[row]))
            parent = name
            if name in names[limb]:
                step = points[row + 1] - points[row]
                if twists:
                    rows.append((f"{name}_twist", name, points[row] + 0.6 * step))
                for part in range(1, splits + 1):
                    rows.append((f"{name}.{part:03}", parent, points[row] + step * part / (splits + 1)))
                    parent = rows[-1][0]
        if tips and len(points) > len(names):
            rows.append((f"{parent}_end", parent, points[-1]))

    chain("root", trunk, [(0, y, 0) for y in np.linspace(0.98, 1.34, len(trunk))])
    chain(trunk[-1], neck, [*((0, y, 0) for y in np.linspace(1.49, 1.6, len(neck))), (0, 1.8, 0)])
    for side, word, x in zip(("Left", "Right"), sides, (1, -1), strict=True):
        arms, legs = ([name.format(word) for name in names] for names in (arm, leg))
        out = np.array([x * np.cos(np.radians(droop)), -np.sin(np.radians(droop)), 0])
        reach = [np.array([x * 0.17, 1.44, 0]) + out * length for length in (0, 0.28, 0.54, 0.63)]
        is_biped = style == "biped"
        chain(neck[0] if is_biped else trunk[-1], arms, [(x * 0.04, 1.44, 0), *reach[: 4 - fingers]], slice(1, 3))
        feet = [(x * 0.1, y, z) for y, z in ((0.93, 0), (0.51, 0.02), (0.09, -0.02), (0.02, 0.11), (0.02, 0.19))]
        chain(trunk[is_biped], legs, feet, slice(0, 2))
        right |= zip([side + part for part in ("Shoulder", "UpperArm", "LowerArm", "Hand")], arms, strict=True)
        right |= zip([side + part for part in ("UpperLeg", "LowerLeg", "Foot", "Toes")], legs, strict=True)
        for number, finger in enumerate(FINGERS if fingers else ()):
            names = [f"Finger{number}{joint}_{word}" if is_biped else f"{finger}{joint}_{word}" for joint in "123"]
            start, step = (0.09, 0.028 * out) if number else (0.025, 0.02 * out + (0, -0.008, 0.02))
            knuckle = reach[2] + start * out + (0, 0, 0.05 - 0.02 * number if number else 0.03)
            chain(arms[-1], names, [knuckle + step * joint for joint in range(4)])
            right |= zip(
                [f"{side} {finger} {part}" for part in ("Proximal", "Intermediate", "Distal")], names, strict=True
            )
    return rows, right


def nameless(asset):
    """`asset` with names that say nothing, and the new name for each old one."""
    names = {node.name: f"joint{number}" for number, node in enumerate(asset.nodes)}
    return replace(asset, nodes=tuple(node._replace(name=names[node.name]) for node in asset.nodes)), names
