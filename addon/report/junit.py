"""The JUnit report: a test case for each file."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..findings import Finding
from .run import Run
from .wording import place_of, printable


def as_junit(run: Run) -> str:
    """A file that failed is an error. One with findings at or above `fail_on` is a failure."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"trueup {run.command}")
    for file in run.files:
        case = SubElement(suite, "testcase", classname=f"trueup.{run.command}", name=printable(file.path))
        if file.error is not None:
            SubElement(case, "error", message=printable(file.error))
        if failing := list(filter(run.fails, file.result.findings)):
            codes = ", ".join(dict.fromkeys(finding.code for finding in failing))
            failure = SubElement(case, "failure", type=codes, message=printable(failing[0].message))
            failure.text = _listed(failing)
        if passing := [finding for finding in file.result.findings if not run.fails(finding)]:
            SubElement(case, "system-out").text = _listed(passing)
    counts = {"tests": len(run.files), "failures": len(suite.findall("*/failure")), "errors": run.failed}
    for element in (root, suite):
        element.attrib |= {name: str(count) for name, count in counts.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        printable(f"{found.severity} {found.code} ({place_of(found)}): {found.message} Fix: {found.fix}")
        for found in findings
    )
