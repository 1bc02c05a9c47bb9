"""The JUnit report: a test case for each file."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..findings import Finding
from .run import INTERRUPTED, Run
from .wording import place_of, printable


def as_junit(run: Run) -> str:
    """The report as JUnit XML.

    A file that failed is an error, one with findings at or above `fail_on` is a failure, and one that an interrupted
    run did not get to is skipped.
    """
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=f"trueup {run.command}",
        timestamp=f"{run.started:%Y-%m-%dT%H:%M:%S}",
        skipped=str(run.not_done),
    )
    for file in run.files:
        case = SubElement(suite, "testcase", classname=f"trueup.{run.command}", name=printable(file.path))
        case.set("time", f"{run.seconds.get(file.path, 0):.3f}")
        if file.error is not None:
            SubElement(case, "skipped" if file.error == INTERRUPTED else "error", message=printable(file.error))
        if failing := list(filter(run.fails, file.result.findings)):
            codes = ", ".join(dict.fromkeys(finding.code for finding in failing))
            failure = SubElement(case, "failure", type=codes, message=printable(failing[0].message))
            failure.text = _listed(failing)
        if passing := [finding for finding in file.result.findings if not run.fails(finding)]:
            SubElement(case, "system-out").text = _listed(passing)
    counts = {"tests": len(run.files), "failures": len(suite.findall("*/failure")), "errors": run.failed}
    for element in (root, suite):
        element.attrib |= {name: str(count) for name, count in counts.items()}
    suite.set("time", f"{sum(run.seconds.values()):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        printable(f"{finding.severity} {finding.code} ({place_of(finding)}): {finding.message} Fix: {finding.fix}")
        for finding in findings
    )
