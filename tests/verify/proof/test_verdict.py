import pytest

from trueup.verify.proof.expected import ExpectedNode
from trueup.verify.proof.verdict import Moment, Verdict

ARM, HAND = (ExpectedNode(number, "bone", "Rig", name) for number, name in enumerate(("Arm", "Hand")))


def test_only_the_worst_misplacement_of_an_object_is_kept():
    verdict = Verdict()
    verdict.misplaced(ARM, Moment("Walk", 3), 0.002)
    verdict.misplaced(HAND, Moment("Run", 7), 0.02, degrees=1.5)
    verdict.misplaced(ARM, Moment(None, 0), 0.001)
    (finding,) = verdict.findings
    assert finding.message == "Rig's bone Hand is off by 20.0 mm and 1.50° in the file at frame 7 of Run."
    assert (finding.code, finding.severity, finding.frames, finding.clip) == ("export-mismatch", "error", (7, 7), None)


def test_only_a_mismatch_with_a_known_cause_is_unavoidable():
    verdict = Verdict()
    verdict.differs(ARM, "its weights differ")
    verdict.differs(ARM, "it is cloth", "Use bones.")
    verdict.file_differs("The clip Walk is missing from the file", "Walk")
    assert [finding.is_unavoidable for finding in verdict.findings] == [False, True, False]


@pytest.mark.parametrize(("metres", "severity"), [(0.0005, "note"), (0.002, "warning")])
def test_what_fbx_cannot_hold_is_a_warning_from_a_millimetre_on(metres, severity):
    verdict = Verdict()
    verdict.skewed(ARM, Moment("Walk", 3), metres, 0.0)
    verdict.deforms_otherwise(ARM, Moment("Walk", 3), "bendy bones", metres, "Use one segment.")
    found = [(finding.code, finding.severity, finding.clip) for finding in verdict.findings]
    assert found == [("shear", severity, None), ("deform-differs", severity, "Walk")]
