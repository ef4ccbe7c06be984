"""A change that is safe only once a recent commit is deployed, which git does not know."""

from jobcompat.checks.rule import Notice, Rule

DEPLOY_FIRST = Rule(
    "DEPLOY_FIRST",
    "warning",
    rank=185,
    when="Against git, a change is safe only thanks to a commit of the last day.",
    why="Git does not know what is deployed. If both go out together, they are one unsafe release.",
    help="Merge this once that commit runs everywhere.",
)


def waits_for(commit: str) -> Notice:
    message = f"This is safe only thanks to commit {commit}, of the last day. That one must be out first."
    return Notice(DEPLOY_FIRST, message)
