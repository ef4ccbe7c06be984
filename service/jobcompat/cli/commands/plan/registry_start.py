"""Today's release as a registry knows it, for a plan that edits the source."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import UNSET

from jobcompat.checks.report import Report
from jobcompat.client import Client
from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
from jobcompat.errors import NotFound
from jobcompat.loading.rehearsal import Start


def start_of(
    client: Client, wanted: Sequence[Contract], acknowledge: Sequence[Acknowledgement], rollout: Rollout
) -> Start:
    """Only the jobs that change are fetched: a registry has no findings and no pairs for the others."""
    reports: dict[tuple[str, ...], Report] = {}

    def check(contracts: Sequence[Contract]) -> Report:
        if (key := tuple(each.digest for each in contracts)) not in reports:
            reports[key] = client.check(contracts, acknowledge).report
        return reports[key]

    changed = [job for job in check(wanted).jobs if job.findings or job.pairs]
    renamed = (f.previous_id for job in changed for f in job.findings if f.previous_id is not UNSET)
    ids = dict.fromkeys([*(job.id for job in changed), *renamed])
    today = [contract for contract in wanted if contract.id not in ids]
    for id in ids:
        with suppress(NotFound):
            if not client.job(id).removed:
                today.append(client.latest(id))
    return Start(today, check, rollout=rollout, acknowledge=acknowledge)
