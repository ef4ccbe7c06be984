"""Changes to the keys that a Sidekiq job has beside its arguments, with the errors that they call for."""

import pytest

from ruby_apps import ON_SIDEKIQ, UNPROVEN, active_job, sidekiq

PERFORM = "def perform(a); end"
SET, FIND = "job['shop'] = Current.shop", "Shop.find(job['shop'])"
CHAINS = """
class Sending; def call(cls, job, queue, pool)\n{}\nyield\nend; end
class Serving; def call(worker, job, queue)\n{}\nyield\nend; end
Sidekiq.configure_client {{ |c| c.client_middleware {{ |chain| chain.add Sending }} }}
Sidekiq.configure_server {{ |c| c.server_middleware {{ |chain| {} }} }}
"""
OTHER = "class BoxJob; include Sidekiq::Job; def perform; end; end\n"


def chains(sending, serving, added="chain.add Serving", kind=sidekiq):
    return kind(PERFORM, more=CHAINS.format(sending, serving, added))


def exhausted(code, options):
    job = sidekiq(f"sidekiq_retries_exhausted {{ |job| {code} }}\n{PERFORM}")
    return job.replace(".perform_async", f".set({options}).perform_async")


CHANGES = {
    "middleware needs a new key": (chains(f"«→{SET}»", f"«→{FIND}»"), UNPROVEN),
    "or one that was sent": (chains(SET, f"«→{FIND}»"), ""),
    "or merged in": (chains("job.merge!('shop' => 1)", f"«→{FIND}»"), ""),
    "or sent at times": (chains(f"{SET} if open?", f"«→{FIND}»"), UNPROVEN),
    "or not sent by workers": (
        chains(SET, f"«→{FIND}»") + OTHER.replace("; end; end", "; PackJob.perform_async(1); end; end"),
        UNPROVEN,
    ),
    "it tests for the key": (chains(f"«→{SET}»", f"«→{FIND} if job['shop']»"), ""),
    "or goes on without it": (chains(f"«→{SET}»", f"«→return yield unless job['shop']\n{FIND}»"), ""),
    "or drops the job": (chains(f"«→{SET}»", "«→return unless job['shop']»"), UNPROVEN),
    "it needs one of Sidekiq's": (chains("", "«→Time.at(job['enqueued_at'])»"), ""),
    "it is only now added": (chains("", FIND, "«→chain.add Serving»"), UNPROVEN),
    "or never": (chains("", f"«→{FIND}»", ""), ""),
    "the key goes with its reader": (chains(f"«{SET}→»", f"«{FIND}→»"), UNPROVEN),
    "or after it": (chains(f"«{SET}→»", ""), ""),
    "Active Job goes through it too": (chains("", f"«→{FIND}»", kind=active_job) + ON_SIDEKIQ, UNPROVEN),
    "a hook needs a new key": (exhausted(f"«→{FIND}»", "queue: 'default'«→, shop: 1»"), UNPROVEN),
    "or one that was set": (exhausted(f"«→{FIND}»", "shop: 1"), ""),
}


@pytest.mark.parametrize(("source", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(errors, source, expected):
    assert errors(source) == expected


def test_middleware_that_tests_the_class_needs_nothing_of_others(app):
    found = app(chains("", f"{FIND} if job['class'] == 'BoxJob'") + OTHER)
    assert found.schema("BoxJob")["labels"]["needed"] == ["shop"]
    assert not found.schema("PackJob").get("labels")
