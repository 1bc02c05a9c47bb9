import difflib
import re
from dataclasses import replace

import numpy as np
import pytest

from support.assets import meta_text, model, take
from support.skeletons import asset_of, human, recorded_asset
from trueup.asset import Cluster
from trueup.errors import SettingsError
from trueup.jobs.plan.existing import ExistingFiles
from trueup.unity import batch
from trueup.unity_project.file_ids import hashed_id
from trueup.unity_project.imported_model import ImportedModel
from trueup.unity_project.meta_update import Choices, ImporterSetup, updated_meta
from trueup.unity_project.model_meta import ModelMeta

GENERIC = ImporterSetup("hero.fbx", Choices("generic"))
AS_IS = ImporterSetup("hero.fbx")
WALKER = model("rig", "rig/hips", "Body", clips=[take("Walk", (1, 25), loop=True), take("Wave")])


def update(existing, asset=WALKER, wanted=GENERIC, **changes):
    """The updated file, which a second update must leave as it is."""
    wanted = replace(wanted, **changes)
    before = ModelMeta.of_bytes(existing.encode() if isinstance(existing, str) else existing)
    content = updated_meta(before, asset, wanted)
    again = replace(wanted, old_asset=asset, old_choices=wanted.choices)
    assert updated_meta(ModelMeta.of_bytes(content), asset, again) == content
    return ModelMeta.of_bytes(content)


def entries(meta, *keys):
    return [[entry.text(key) for key in keys] for entry in meta.importer.items("animations/clipAnimations")]


def humanoid(**build):
    rows, bones = human("rigify", **build)
    return asset_of([*rows, ("Other", None, (0, 0, 0))]), ImporterSetup("hero.fbx", Choices("humanoid"), bones)


def settings_in(text):
    """Each key outside the lists, with its value."""
    lines = re.findall(r"^( {2,4}\w+):(.*?)\s*$", re.sub(r"(?m)^( +)- .*\n(\1  .*\n)*", "", text), re.MULTILINE)
    return [(key, value.removesuffix(" []").removesuffix(" {}")) for key, value in lines]


@pytest.mark.parametrize(
    ("editor", "recorded"),
    [
        ((2020, 3, 0), "metas/mixbot_low_v2-3@Idle.fbx.meta"),
        ((2021, 3, 2), "models/Ship.fbx.meta"),
        ((2019, 1, 3), "models/Portal.blend.meta"),
    ],
)
def test_a_new_file_is_the_one_that_its_editor_writes(corpus, editor, recorded):
    ours = settings_in(str(update(None, model("Body"), AS_IS, editor=editor).document))
    unitys = settings_in((corpus / recorded).read_text())
    assert ours == unitys


@pytest.mark.parametrize(
    ("editor", "version", "strategy", "removes_scale_curves"),
    [
        ((2020, 3, 10), 20200, "", ""),
        ((2021, 3, 2), 21202, "1", "1"),
        ((6000, 0, 55), 22200, "1", "0"),
        ((6000, 3, 0), 24200, "1", "0"),
        (None, 22200, "1", "0"),
    ],
)
def test_a_new_file_has_the_version_of_its_editor(editor, version, strategy, removes_scale_curves):
    meta = update(None, editor=editor)
    values = map(meta.importer.text, ("meshes/nodeNameCollisionStrategy", "animations/removeConstantScaleCurves"))
    assert (meta.version, *values) == (version, strategy, removes_scale_curves)


@pytest.mark.parametrize("editor", [(5, 4, 0), (2018, 4, 1), (2019, 2, 3), (2019, 4, 1), (2022, 3, 0)])
def test_an_animated_model_gets_an_animator_and_its_loops_in_every_editor(editor):
    meta = update(None, WALKER, AS_IS, editor=editor)
    assert (meta.facts.animation_type, meta.facts.avatar_setup in (None, 1)) == (2, True)
    assert entries(meta, "name", "loopTime") == [["Walk", "1"], ["Wave", "0"]]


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
    assert entries(meta, "name", "takeName", "lastFrame") == [["Walk", "Walk", "25"], ["Hello", "Wave", "24"]]
    assert entries(meta, "internalID") == entries(ModelMeta(edited), "internalID")
    assert str(meta.document).count("functionName: Step") == 2


def test_frames_follow_the_take_unless_they_were_trimmed_in_unity():
    edited = str(update(None).document).replace("lastFrame: 25", "lastFrame: 20").replace("name: Wave", "name: Hello")
    longer = replace(WALKER, clips=(take("Walk", (1, 49)), take("Wave", (0, 99))))
    assert entries(update(edited, longer, old_asset=WALKER), "lastFrame") == [["20"], ["99"]]


@pytest.mark.parametrize(
    ("rate", "frames", "trimmed"),
    [(48, (2, 50), ["10", "40"]), (30, (1, 25), ["5", "20"]), (48, (1, 25), ["5", "20"]), (24, (0, 24), ["4", "19"])],
    ids=["sampled more finely", "another rate", "twice the rate", "starts earlier"],
)
def test_a_trimmed_clip_keeps_its_part_of_the_motion(rate, frames, trimmed):
    edited = str(update(None).document).replace("lastFrame: 25", "lastFrame: 20")
    edited = edited.replace("firstFrame: 1", "firstFrame: 5")
    asset = replace(WALKER, frame_rate=rate, clips=(take("Walk", np.multiply(frames, 24 / rate)),))
    assert entries(update(edited, asset, old_asset=WALKER), "firstFrame", "lastFrame")[0] == trimmed


def test_the_clip_of_a_single_pose_keeps_the_length_that_unity_gave_it():
    pose = replace(WALKER, clips=(take("Pose", (0, 0)),))
    unitys = str(update(None, pose).document).replace("lastFrame: 0", "lastFrame: 1")
    finer = replace(pose, frame_rate=96)
    assert entries(update(unitys, finer, old_asset=pose), "firstFrame", "lastFrame") == [["0", "4"]]


def test_a_new_take_joins_the_list_and_one_that_was_removed_in_unity_does_not_return():
    only_walk = str(update(None, replace(WALKER, clips=WALKER.clips[:1])).document)
    meta = update(only_walk, replace(WALKER, clips=(*WALKER.clips, take("Run", loop=True))), old_asset=WALKER)
    assert entries(meta, "name", "loopTime") == [["Walk", "1"], ["Run", "1"]]


def test_an_empty_list_stays_empty_until_a_clip_needs_a_setting():
    unitys = str(update(None, model("Body"), AS_IS).document)
    jumper = replace(WALKER, clips=(*WALKER.clips, take("Jump")))
    assert str(update(unitys, jumper, AS_IS, old_asset=WALKER).document) == unitys
    runner = replace(WALKER, clips=(*WALKER.clips, take("Run", loop=True)))
    meta = update(unitys, runner, AS_IS, old_asset=WALKER)
    assert entries(meta, "name", "loopTime") == [["Walk", "0"], ["Wave", "0"], ["Run", "1"]]


def test_a_take_of_blenders_exporter_hands_on_its_id():
    meta = update(meta_text(), old_asset=replace(WALKER, clips=(take("rig|Walk"),)))
    assert meta.clips[0] == ("Walk", "Walk", hashed_id("AnimationClip", "rig|Walk"))


@pytest.mark.parametrize("name", ["a: b", "it's #1", " [x]", "歩く é 😀", 'say "\\hi"\nguid: 0', "- x", "*a"])
def test_any_name_stays_a_name(name):
    assert update(None, model("Body", clips=[take(name)])).clips[0].take == name


def with_values(meta, **values):
    text = str(meta.document)
    for key, value in values.items():
        text, count = re.subn(f" {key}: .*", f" {key}: {value}", text, count=1)
        assert count
    return text


def test_what_is_off_in_unity_is_turned_on_only_for_what_the_model_gains():
    still, off = model("Body"), {"importAnimation": 0, "importBlendShapes": 0, "animationType": 0, "globalScale": 100}
    in_unity = with_values(update(None, still, AS_IS), **off)
    asset = model("Body", shapes=["Smile"], clips=[take("Blink", holds=[True, False])])
    meta = update(in_unity, asset, AS_IS, old_asset=still)
    assert (meta.facts.import_animation, meta.facts.import_blend_shapes, meta.facts.animation_type) == (True, True, 2)
    assert (meta.facts.avatar_setup, meta.settings.scale_factor) == (1, 100)
    for path in (
        "animations/resampleCurves",
        "animations/animationCompression",
        "tangentSpace/blendShapeNormalImportMode",
    ):
        assert meta.importer.text(path) == "0"
    assert str(update(in_unity, asset, AS_IS, old_asset=asset, old_choices=Choices()).document) == in_unity
    assert update(in_unity, still, AS_IS, resets_axes_and_scale=True).settings.scale_factor == 1
    assert update(None).importer.text("animations/resampleCurves") == "1"


def weighted(count):
    skin = tuple(Cluster(1, np.array([0]), np.array([1 / count]), np.eye(4), np.eye(4)) for _ in range(count))
    return replace(WALKER, meshes=(WALKER.meshes[0]._replace(skin=skin),))


@pytest.mark.parametrize(
    ("mode", "most", "old_weights", "old_choices", "limit"),
    [(0, 4, 4, Choices(), 6), (0, 4, 6, None, 6), (1, 5, 5, None, 6), (0, 6, 6, Choices(), 4), (1, 2, 4, None, 2)],
    ids=["more in Blender", "the default", "outgrown", "set back in Unity", "lowered in Unity"],
)
def test_the_limit_of_weights_is_raised_unless_it_was_chosen(mode, most, old_weights, old_choices, limit):
    assert [update(None, weighted(6)).facts.max_weights, update(None).facts.max_weights] == [6, 4]
    in_unity = with_values(update(None), skinWeightsMode=mode, maxBonesPerVertex=most)
    meta = update(in_unity, weighted(6), old_asset=weighted(old_weights), old_choices=old_choices)
    assert meta.facts.max_weights == limit


def test_root_motion_changes_only_when_its_mark_does():
    marked, in_place = Choices("generic", root_motion=frozenset({"Walk"})), GENERIC.choices
    meta = update(str(update(None).document), choices=marked, old_choices=in_place, root_motion_node="hips")
    assert meta.importer.text("humanDescription/rootMotionBoneName") == "hips"
    assert entries(meta, "loopBlendPositionXZ") == [["0"], ["1"]]
    assert entries(update(str(meta.document), old_choices=marked), "loopBlendPositionXZ") == [["1"], ["1"]]
    by_hand = with_values(meta, loopBlendPositionXZ=1, rootMotionBoneName="rig")
    assert str(update(by_hand, choices=marked, old_choices=marked, root_motion_node="hips").document) == by_hand


@pytest.mark.parametrize("in_unity", [{"animationType": 1}, {"animationType": 3}, {"avatarSetup": 0}])
def test_a_rig_that_was_set_up_otherwise_in_unity_stays_so(in_unity):
    text = with_values(update(None), **in_unity)
    assert str(update(text, old_asset=WALKER, old_choices=GENERIC.choices).document) == text


def tailed(*moving):
    """A Humanoid with a tail and an ear, and a clip in which the bones `moving` move."""
    rows, bones = human("rigify")
    asset = asset_of([*rows, ("Tail", "DEF-spine", (0, 1, -0.2)), ("Ear", "DEF-spine.006", (0, 1.7, 0))])
    names, walk = [node.name for node in asset.nodes], take("Walk")
    curves = tuple(walk.curves[0]._replace(target=names.index(name)) for name in ("DEF-spine", *moving))
    return replace(asset, clips=(walk._replace(curves=curves),)), ImporterSetup("hero.fbx", Choices("humanoid"), bones)


def masked_paths(meta):
    (entry,) = meta.importer.items("animations/clipAnimations")
    rows = entry.items("transformMask") if entry.text("maskType") == "0" else []
    return [row.text("path") for row in rows if row.text("weight") == "1"]


def test_a_humanoids_clip_has_a_mask_with_every_node():
    asset, wanted = tailed("Tail")
    paths = masked_paths(update(None, asset, wanted))
    assert (paths[:2], "root/DEF-spine/Tail" in paths, len(paths)) == (["", "root"], True, len(asset.nodes))


def test_a_clip_without_a_mask_gets_one_when_another_bone_starts_to_move():
    asset, wanted = tailed("Tail")
    text = with_values(update(None, asset, wanted), maskType=3)
    assert masked_paths(update(text, asset, wanted, old_asset=asset))
    assert not masked_paths(update(text, asset, wanted, old_asset=asset, old_choices=wanted.choices))
    assert masked_paths(update(text, tailed("Tail", "Ear")[0], AS_IS, old_asset=asset))


def test_a_mask_gains_new_bones_and_keeps_those_that_are_off():
    asset, wanted = tailed()
    old = replace(asset, nodes=(*asset.nodes[:-1], asset.nodes[-1]._replace(name="Horn")))
    text = str(update(None, old, wanted).document).replace("Tail\n        weight: 1", "Tail\n        weight: 0")
    ends = {path.rpartition("/")[2] for path in masked_paths(update(text, asset, wanted, old_asset=old))}
    assert ends & {"Tail", "Ear"} == {"Ear"}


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
    clip_file = ImporterSetup("hero@Run.fbx", avatar_source=source)
    meta = update(None, replace(asset, clips=(take("Run"),)), clip_file)
    assert (
        meta.importer.text("lastHumanDescriptionAvatarSource") == f"{{fileID: 9000000, guid: {source.guid}, type: 3}}"
    )
    assert (meta.facts.avatar_setup, meta.facts.is_humanoid) == (2, True)
    assert (meta.human, meta.skeleton) == (source.human, source.skeleton)
    with_avatar = with_values(meta, avatarSetup=1, lastHumanDescriptionAvatarSource="{instanceID: 0}")
    assert str(update(with_avatar, replace(asset, clips=(take("Run"),)), clip_file).document) == with_avatar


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
    clean = str(update(None, model("Body"), AS_IS).document)
    result, expected = str(update(saved(clean)).document), saved(str(update(clean).document))
    assert result.replace("\n\n", "\n") == expected.replace("\n\n", "\n")


@pytest.mark.parametrize(
    "content",
    [
        b"<<<<<<< HEAD\n",
        b"guid: 1\n\0\0\0\0",
        meta_text().encode("utf-16"),
        meta_text()[:85].encode(),
        b"guid: 1\nTextureImporter:\n  a: 1\n",
    ],
)
def test_a_mangled_file_is_named(content, tmp_path):
    (tmp_path / "hero.fbx.meta").write_bytes(content)
    with pytest.raises(SettingsError, match=r"hero\.fbx\.meta: .* left as it is"):
        updated_meta(ExistingFiles().meta(tmp_path / "hero.fbx").parsed, WALKER, GENERIC)


def test_real_files_keep_every_other_line(corpus):
    ours = {"animationType", "avatarSetup", "importAnimation", "clipAnimations", "internalIDToNameTable"}
    for path in corpus.glob("*/*.meta"):
        before = path.read_bytes().decode()
        after = str(update(before, old_asset=model("Body")).document)
        changes = difflib.unified_diff(before.splitlines(keepends=True), after.splitlines(keepends=True), n=0)
        assert {line[1:].partition(":")[0].strip() for line in changes if line.startswith("- ")} <= ours, path
        old, new = ModelMeta(before), ModelMeta(after)
        assert (new.guid, new.clips[: len(old.clips)]) == (old.guid, old.clips)
        assert [clip.take for clip in new.clips[-2:]] == ["Walk", "Wave"]
