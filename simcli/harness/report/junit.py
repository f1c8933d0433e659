"""Entries as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from simcli.base.terminal import inert, printable
from simcli.harness.report.entry import Entry

_TAGS = {"fail": "failure", "error": "error"}


def junit_xml(command: str, entries: Sequence[Entry]) -> bytes:
    """XML cannot hold most control characters even as references, so they are spelled out."""
    statuses = [entry.status for entry in entries]
    counts = {"tests": len(entries), "failures": statuses.count("fail"), "errors": statuses.count("error")}
    totals = {"name": f"simcli {command}"} | {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped="0")
    for entry in entries:
        element = ElementTree.SubElement(suite, "testcase", classname=f"simcli.{command}", name=printable(entry.name))
        if entry.file:
            element.set("file", printable(entry.file))
        if tag := _TAGS.get(entry.status):
            problem = ElementTree.SubElement(element, tag, message=printable(entry.finding), type=entry.cause or tag)
            problem.text = "\n".join((inert(entry.finding), *map(printable, entry.lines)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
