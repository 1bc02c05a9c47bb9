import difflib
import re
from dataclasses import replace

import numpy as np
import pytest

from support.assets import meta_text, model, take
from support.skeletons import asset_of, human, recorded_asset
from trueup.asset import Cluster
from trueup.errors import SettingsError
from trueup.unity import batch
from trueup.unity_project.file_ids import hashed_id
from trueup.unity_project.imported_model import ImportedModel
from trueup.unity_project.meta_update import ImporterSetup, updated_meta
from trueup.unity_project.model_meta import ModelMeta

GENERIC = ImporterSetup("hero.fbx", "generic")
WALKER = model("rig", "rig/hips", "Body", clips=[take("Walk", (1, 25), loop=True), take("Wave")])


def update(existing, asset=WALKER, wanted=GENERIC, **changes):
    """The updated file, which a second update must leave as it is."""
    wanted = replace(wanted, **changes)
    content = updated_meta(existing.encode() if isinstance(existing, str) else existing, asset, wanted)
    assert updated_meta(content, asset, wanted) == content
    return ModelMeta.of_bytes(content)


def entries(meta, *keys):
    return [[entry.text(key) for key in keys] for entry in meta.importer.items("animations/clipAnimations")]


def humanoid(**build):
    rows, bones = human("rigify", **build)
    return asset_of([*rows, ("Other", None, (0, 0, 0))]), ImporterSetup("hero.fbx", "humanoid", bones)


def test_a_new_file_has_the_keys_that_unity_writes(corpus):
    def keys(text):
        lines = re.findall(r"^ *(?:- )?\w+:", text.partition("  materials:")[2], re.MULTILINE)
        return list(dict.fromkeys(lines))

    assert keys(str(update(None).document)) == keys((corpus / "metas/mixbot_low_v2-3@Idle.fbx.meta").read_text())


def test_clips_get_their_frames_loops_and_the_ids_that_they_had_without_a_list():
    meta = update(None, replace(WALKER, clips=(take("Bind"), *WALKER.clips)), unlisted_take="Bind")
    assert re.fullmatch("[0-9a-f]{32}", meta.guid)
    assert meta.guid != update(None).guid
    assert entries(meta, "name", "takeName", "firstFrame", "lastFrame", "loopTime", "internalID") == [
        ["Walk", "Walk", "1", "25", "1", str(hashed_id("AnimationClip", "Walk"))],
        ["Wave", "Wave", "0", "24", "0", str(hashed_id("AnimationClip", "Wave"))],
    ]
    assert (meta.facts.animation_type, meta.facts.avatar_setup) == (2, 1)


def test_what_was_done_to_clips_in_unity_stays():
    edited = str(update(None).document).replace("events: []", "events:\n      - time: 0.5\n        functionName: Step")
    edited = edited.replace("name: Wave", "name: Hello").replace("takeName: Walk", "takeName: rig|Walk")
    meta = update(edited, replace(WALKER, clips=(take("Walk", (1, 49)), take("Wave", (0, 99)))))
    assert entries(meta, "name", "takeName", "lastFrame") == [["Walk", "Walk", "49"], ["Hello", "Wave", "24"]]
    assert entries(meta, "internalID") == entries(ModelMeta(edited), "internalID")
    assert str(meta.document).count("functionName: Step") == 2


def test_frames_follow_the_take_unless_they_were_trimmed_in_unity():
    edited = str(update(None).document).replace("lastFrame: 25", "lastFrame: 20").replace("name: Wave", "name: Hello")
    longer = replace(WALKER, clips=(take("Walk", (1, 49)), take("Wave", (0, 99))))
    assert entries(update(edited, longer, replaced_takes=WALKER.clips), "lastFrame") == [["20"], ["99"]]


def test_a_take_of_blenders_exporter_hands_on_its_id():
    meta = update(meta_text(), replaced_takes=(take("rig|Walk"),))
    assert meta.clips[0] == ("Walk", "Walk", hashed_id("AnimationClip", "rig|Walk"))


@pytest.mark.parametrize("name", ["a: b", "it's #1", " [x]", "歩く é 😀", 'say "\\hi"\nguid: 0', "- x", "*a"])
def test_any_name_stays_a_name(name):
    assert update(None, model("Body", clips=[take(name)])).clips[0].take == name


def test_what_would_spoil_the_file_is_turned_off():
    spoiled = str(update(None, model("Body"), rig="none").document)
    for key, value in {
        "globalScale": 100,
        "bakeAxisConversion": 1,
        "importAnimation": 0,
        "importBlendShapes": 0,
    }.items():
        spoiled = re.sub(f"{key}: .", f"{key}: {value}", spoiled, count=1)
    asset = model("Body", shapes=["Smile"], clips=[take("Blink", holds=[True, False])])
    meta = update(spoiled, asset, rig="none")
    assert (meta.settings.scale_factor, meta.settings.bake_axis_conversion) == (1, False)
    assert (meta.facts.import_animation, meta.facts.import_blend_shapes, meta.facts.animation_type) == (True, True, 2)
    for path in (
        "animations/resampleCurves",
        "animations/animationCompression",
        "tangentSpace/blendShapeNormalImportMode",
    ):
        assert meta.importer.text(path) == "0"
    assert update(spoiled, asset, keep_axes_and_scale=True).settings.scale_factor == 100
    assert update(None).importer.text("animations/resampleCurves") == "1"


def test_the_limit_of_weights_is_raised_to_what_the_file_holds():
    skin = tuple(Cluster(1, np.array([0]), np.array([1 / 6]), np.eye(4), np.eye(4)) for _ in range(6))
    asset = replace(WALKER, meshes=(WALKER.meshes[0]._replace(skin=skin),))
    assert [update(None, asset).facts.max_weights, update(None).facts.max_weights] == [6, 4]


def test_root_motion():
    asset = replace(WALKER, clips=(take("Run", root_motion=True), take("Idle")))
    meta = update(None, asset, root_motion_node="hips")
    assert meta.importer.text("humanDescription/rootMotionBoneName") == "hips"
    assert entries(meta, "loopBlendPositionXZ") == [["0"], ["1"]]
    in_place = replace(asset, clips=(take("Run"), take("Idle")))
    text = str(meta.document)
    assert entries(update(text, in_place), "loopBlendPositionXZ") == [["1"], ["1"]]
    by_hand = text.replace("loopBlendPositionY: 0", "loopBlendPositionY: 1")
    assert entries(update(by_hand, in_place), "loopBlendPositionXZ") == [["0"], ["1"]]


def test_a_humanoid_is_stored_in_a_t_pose():
    asset, wanted = humanoid(droop=45, splits=1)
    meta = update(None, asset, wanted)
    assert meta.human == wanted.human
    assert meta.skeleton[0].name == "hero(Clone)"
    posed = recorded_asset(meta.skeleton)
    world = batch.local_to_world(posed.parents, posed.positions, posed.rotations, posed.scales)[0][:, :3, 3]
    points = dict(zip((node.name for node in posed.nodes), world, strict=True))
    assert points["DEF-hand.L"] == pytest.approx((0.71, 1.44, 0), abs=1e-5)
    assert points["DEF-hand.R"] == pytest.approx((-0.71, 1.44, 0), abs=1e-5)


def test_an_avatar_is_kept_while_it_fits_and_its_limits_outlive_it():
    asset, wanted = humanoid()
    edited = str(update(None, asset, wanted).document).replace("modified: 0", "modified: 1", 1)
    edited = edited.replace("y: 0.98,", "y: 0.97,")
    assert str(update(edited, asset, wanted).document) == edited
    taller = str(update(edited, replace(asset, positions=asset.positions * 2), wanted).document)
    assert "y: 1.96," in taller
    assert "modified: 1" in taller


def test_without_a_whole_map_unity_is_left_to_map():
    meta = update(None, *humanoid(), human={"Hips": "DEF-spine"})
    assert (meta.facts.is_humanoid, meta.human, meta.skeleton) == (True, {}, [])


def test_a_clip_file_copies_the_models_avatar():
    asset, wanted = humanoid(droop=45)
    source = update(None, asset, wanted)
    clip_file = ImporterSetup("hero@Run.fbx", avatar_source=str(source.document).encode(), preserve_hierarchy=True)
    meta = update(None, replace(asset, clips=(take("Run"),)), clip_file)
    assert (
        meta.importer.text("lastHumanDescriptionAvatarSource") == f"{{fileID: 9000000, guid: {source.guid}, type: 3}}"
    )
    assert (meta.facts.avatar_setup, meta.facts.is_humanoid, meta.settings.preserve_hierarchy) == (2, True, True)
    assert (meta.human, meta.skeleton) == (source.human, source.skeleton)


def test_an_avatar_does_not_change_the_root():
    text = meta_text(more="  avatarSetup: 0\n  addHumanoidExtraRootOnlyWhenUsingAvatar: 1\n")
    text += "  humanDescription:\n    hasExtraRoot: 1\n"
    asset = model("rig", "rig/Body")
    assert ImportedModel(asset, update(text, asset)).paths == ImportedModel(asset, ModelMeta(text)).paths


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("  meshes:\n", "  meshes:  # by hand\n# note\n"),
        lambda text: text.rstrip("\n"),
    ],
)
def test_a_file_keeps_the_way_it_was_saved(saved):
    clean = str(update(None, model("Body"), rig="none").document)
    result, expected = str(update(saved(clean)).document), saved(str(update(clean).document))
    assert result.replace("\n\n", "\n") == expected.replace("\n\n", "\n")


@pytest.mark.parametrize(
    "content",
    [
        b"<<<<<<< HEAD\n",
        meta_text().encode("utf-16"),
        meta_text()[:85].encode(),
        b"guid: 1\nTextureImporter:\n  a: 1\n",
    ],
)
def test_a_mangled_file_is_named(content):
    with pytest.raises(SettingsError, match=r"hero\.fbx\.meta"):
        updated_meta(content, WALKER, GENERIC)


def test_real_files_keep_every_other_line(corpus):
    ours = {"animationType", "avatarSetup", "importAnimation", "clipAnimations", "internalIDToNameTable"}
    ours |= {"globalScale", "useFileScale", "bakeAxisConversion"}
    for path in corpus.glob("*/*.meta"):
        before = path.read_bytes().decode()
        after = str(update(before).document)
        changes = difflib.unified_diff(before.splitlines(keepends=True), after.splitlines(keepends=True), n=0)
        assert {line[1:].partition(":")[0].strip() for line in changes if line.startswith("- ")} <= ours, path
        old, new = ModelMeta(before), ModelMeta(after)
        assert (new.guid, new.clips[: len(old.clips)]) == (old.guid, old.clips)
        assert [clip.take for clip in new.clips[-2:]] == ["Walk", "Wave"]
