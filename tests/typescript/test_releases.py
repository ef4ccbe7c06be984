"""More than two releases of one app."""

from datetime import UTC, datetime, timedelta

import pytest

from jobcompat.checks import offline
from jobcompat.checks.history.commits import Earlier, Past

RELAY = """\
import { Queue, Worker } from "bullmq";
import { url } from "library";
type Data = { id: 1%s };
new Worker<Data>("mail", async ({ data }) => { fetch(url, { body: JSON.stringify(data) }) });
export const add = (data: Data) => new Queue("mail").add("a", data);
"""


@pytest.mark.parametrize(
    ("keys", "rules"),
    [
        (["to", "", "cc"], {"RELAYED_KEYS_CHANGED"}),
        (["to", "to cc", "cc"], {"RELAYED_KEYS_CHANGED"}),
        (["to", "to bcc", "cc bcc"], {"UNPROVEN", "RELAYED_KEYS_CHANGED"}),
    ],
)
def test_a_key_that_goes_and_one_that_comes_are_a_rename_only_within_one_release(app, keys, rules):
    sources = (RELAY % "".join(f"; {key}: 1" for key in each.split()) for each in keys)
    first, second, third = (app({"mail.ts": each}) for each in sources)
    now = datetime(2026, 1, 2, tzinfo=UTC)
    earlier = {"mail": [Earlier(first.jobs["mail"], "aaaaaaa", "bbbbbbb", now - timedelta(days=2))]}
    past = Past(now, "14d", earlier, frozenset(earlier))
    (job,) = offline.compare(second.release.contracts, third.release.contracts, past=past).jobs
    assert {each.code for each in job.findings if "aaaaaaa" in each.message} == rules
