"""Rewrites the list of codes in findings.md from the catalogue. The text above the mark is kept."""

from pathlib import Path

from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.rule import Rule

PAGE = Path(__file__).with_name("findings.md")
MARK = "<!-- The rest is generated from checks/rules/: python docs/generate_findings.py -->\n"


def page() -> str:
    introduction, _ = PAGE.read_text(encoding="utf-8").split(MARK)
    rows = "".join(
        f"| [`{code}`](#{code.lower()}) | {severity(rule)} |\n" for code, rule in catalogue().items()
    )
    entries = "".join(entry(code, rule) for code, rule in catalogue().items())
    return f"{introduction}{MARK}\n| Code | Severity |\n| --- | --- |\n{rows}{entries}"


def severity(rule: Rule) -> str:
    return f"{rule.severity} ({rule.exceptions})" if rule.exceptions else rule.severity


def entry(code: str, rule: Rule) -> str:
    return (
        f"\n### {code}\n\n{rule.when}\n\n"
        f"- **Severity:** {severity(rule)}\n"
        f"- **Why it matters:** {rule.why}\n"
        f"- **What to do:** {rule.help}\n"
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
