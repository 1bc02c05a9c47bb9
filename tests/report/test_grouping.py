from trueup.findings import Finding
from trueup.report.grouping import grouped


def finding(code, name, bone=None, frames=None, severity="warning", clip=None, message="", fix=""):
    return Finding(code, severity, name, bone, frames, message, fix, clip)


def test_one_moment_of_one_leg_is_one_line():
    leg = [finding("playback-drift", "Rig", f"leg{n}", (10, 12), clip="Run") for n in range(8)]
    [group] = grouped(leg)
    assert group.count == 8
    assert group.location() == "Rig > leg0, leg1, leg2, leg3 and 4 more, in Run, frames 10 to 12"


def test_frames_that_lie_apart_are_not_given_as_one_range():
    [group] = grouped([finding("euler-flip", "Door", frames=(1, 5)), finding("euler-flip", "Lid", frames=(90, 99))])
    assert group.location() == "Door and Lid"


def test_the_gravest_come_first_and_each_missing_library_keeps_its_line():
    notes = [finding("unapplied-scale", name, severity="note", fix=fix) for name, fix in ("Ax", "By", "Cx")]
    libraries = [finding("missing-library", None, message=name) for name in ("a.blend", "b.blend")]
    groups = grouped([*notes, *libraries, finding("non-finite", "A", severity="error")])
    assert [(group.severity, group.count) for group in groups] == [
        ("error", 1),
        ("warning", 1),
        ("warning", 1),
        ("note", 3),
    ]
    assert [example.object for example in groups[-1].examples] == ["A", "B"]


def test_each_broken_reference_keeps_its_line():
    breaks = [finding("breaks-references", name, message=f"{name} is gone.") for name in ("Door", "Lid")]
    assert [group.count for group in grouped(breaks)] == [1, 1]
