from dataclasses import replace

from support.assets import model, take
from trueup.verify.proof.clip_files import with_clips_of


def test_a_curve_finds_its_node_by_the_path_and_not_by_the_order():
    joined, faults = with_clips_of(model("door", "lid"), model("lid", "door", clips=[take("Open")]), "a@Open.fbx")
    assert faults == []
    assert [(clip.name, joined.nodes[clip.curves[0].target].name) for clip in joined.clips] == [("Open", "lid")]


def test_a_clip_file_with_another_hierarchy_or_frame_rate_gives_no_clips():
    base, clips = model("door", "lid"), (take("Open"),)
    for clip_file, words in (
        (model("door", "door/lid", clips=clips), "other nodes"),
        (replace(base, clips=clips, frame_rate=base.frame_rate + 1), "another frame rate"),
    ):
        joined, (fault,) = with_clips_of(base, clip_file, "a@Open.fbx")
        assert (joined.clips, words in fault) == ((), True)
