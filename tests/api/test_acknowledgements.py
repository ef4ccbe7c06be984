"""An intended break is acknowledged once, for the versions that exist then."""

from api.scenario import blocking, codes, findings, held_by, kinds, waive


def reasons(answer):
    return [finding["acknowledged"]["reason"] for finding in findings(answer) if finding["acknowledged"]]


def test_an_acknowledgement_is_kept_and_honoured_in_later_checks(app):
    app.register(kinds("a", "b"))
    given = waive(app.register(kinds("a"), 409), "Nobody sent b.")
    (first,) = [
        f["acknowledged"] for f in findings(app.register(kinds("a"), 201, given)) if f["acknowledged"]
    ]
    assert (first["reason"], first["by"]) == ("Nobody sent b.", None)
    later = app.register(kinds("a") | {"queue": "slow"})
    assert [f["acknowledged"] for f in findings(later) if f["acknowledged"]] == [first]


def test_it_covers_no_other_break(app):
    app.register(kinds("a", "b", "c"))
    given = waive(app.register(kinds("a", "b"), 409))
    assert codes(app.register(kinds("a"), 409, given)) == {"PAYLOAD_REJECTED"}


def test_one_given_in_a_dry_run_or_a_refusal_is_not_kept(app):
    app.register(kinds("a", "b"))
    given = waive(app.register(kinds("a"), 409))
    app.register(kinds("a"), 200, given, dryRun=True)
    app.register(kinds("a") | {"dedupeScope": "tenant"}, 409, given)
    assert [finding["key"] for finding in blocking(app.register(kinds("a"), 409))] == [given[0]["key"]]


def test_it_holds_only_for_the_versions_that_existed_until_a_new_reason_renews_it(app):
    app.register(kinds("a", "b"))
    given = waive(app.register(kinds("a"), 409), "Nobody sent b.")
    app.register(kinds("a"), 201, given)
    app.retire("sync", workers=[2])
    app.register(kinds("a", "b"))

    refusal = app.register(kinds("a"), 409)
    assert waive(refusal, "Nobody sent b.") == given
    assert ("3", "payloads") in held_by(refusal)
    app.register(kinds("a"), 409, given)
    assert reasons(app.register(kinds("a"), 201, waive(refusal, "Still nobody."))) == ["Still nobody."]
