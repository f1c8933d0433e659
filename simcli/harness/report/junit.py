"""Cases as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from simcli.base.terminal import inert, printable
from simcli.harness.report.cases import Case

_TAGS = {"fail": "failure", "error": "error"}


def junit_xml(command: str, cases: Sequence[Case]) -> bytes:
    """XML cannot hold most control characters even as references, so they are spelled out."""
    statuses = [case.status for case in cases]
    counts = {"tests": len(cases), "failures": statuses.count("fail"), "errors": statuses.count("error")}
    totals = {"name": f"simcli {command}"} | {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped="0")
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=f"simcli.{command}", name=printable(case.name))
        if case.file:
            element.set("file", printable(case.file))
        if tag := _TAGS.get(case.status):
            problem = ElementTree.SubElement(element, tag, message=printable(case.finding), type=case.cause or tag)
            problem.text = "\n".join((inert(case.finding), *map(printable, case.lines)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
