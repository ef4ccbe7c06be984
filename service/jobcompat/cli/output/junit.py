"""JUnit XML: a test for each job, which fails where a finding blocks."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from jobcompat.cli.output import Result
from jobcompat.cli.output.details import Item, items, summary, unread
from jobcompat.cli.terminal import escaped


def render(result: Result) -> str:
    """In ASCII. No character that XML forbids is printable, so `escaped` removes them all."""
    jobs, said = result.report.jobs, escaped(f"{result.report.verdict}: {summary(result)}")
    failures = sum(job.verdict != "compatible" for job in jobs)
    totals = {"name": "jobcompat", "tests": str(len(jobs)), "failures": str(failures), "errors": "0"}
    if skipped := unread(result):
        totals |= {"tests": str(len(jobs) + len(skipped))}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    by_job: dict[str, list[Item]] = defaultdict(list)
    for item in items(result):
        by_job[item.job].append(item)
    for job in jobs:
        case = SubElement(suite, "testcase", classname="jobcompat", name=escaped(job.id))
        texts = [item.plain() for item in by_job[job.id]]
        # GitLab shows one failure for a test, and only its text.
        if first := next((item.finding for item in by_job[job.id] if item.finding.blocks), None):
            failure = SubElement(case, "failure", type=escaped(first.code), message=escaped(first.message))
            failure.text = "\n\n".join([*texts, said])
        elif texts:
            SubElement(case, "system-out").text = "\n\n".join(texts)
    for number, text in enumerate(skipped, 1):
        case = SubElement(suite, "testcase", classname="jobcompat", name=f"not checked ({number})")
        SubElement(case, "skipped", message=escaped(text))
    SubElement(suite, "system-out").text = said
    indent(root)
    document = tostring(root, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}'
