"""Versions and releases: what is stored, and what is refused."""

from concurrent.futures import ThreadPoolExecutor

from api.scenario import blocking, checked, codes, example, findings, held_by, job, kinds, waive


def test_a_breaking_change_ships_in_three_releases(app):
    start, read_both, write_new, drop_old, shortcut = (
        example(f"charge/{name}")
        for name in ("0-start", "1-read-both", "2-write-new", "3-drop-old", "shortcut")
    )
    app.release("r0", [start])
    assert held_by(app.release("r1", [shortcut], 409)) == {("1", "workers"), ("1", "payloads")}
    assert held_by(app.release("r1", [write_new], 409)) == {("1", "workers")}
    assert app.release("r1", [read_both])["versions"] == {"charge": 2}

    assert held_by(app.release("r2", [write_new], 409)) == {("1", "workers")}
    app.retire("charge", workers=[1])
    assert held_by(app.release("r2", [shortcut], 409)) == {("1", "payloads"), ("2", "payloads")}
    assert app.release("r2", [write_new])["versions"] == {"charge": 3}

    app.retire("charge", payloads=[1])
    assert held_by(app.release("r3", [drop_old], 409)) == {("2", "payloads")}
    app.retire("charge", payloads=[2])
    assert app.release("r3", [drop_old])["versions"] == {"charge": 4}


def test_a_refusal_says_which_phases_break_for_which_payload_and_what_to_do(app):
    app.register(kinds("a", "b"))
    refusal = app.register(kinds("a"), 409)
    (finding,) = blocking(refusal)
    assert 'in the phases mixed, delayed, replay, for the payload {"kind": "b"}.' in refusal["detail"]
    assert finding["message"] in refusal["detail"]
    assert finding["help"] in refusal["detail"]


def test_a_refused_version_is_kept_as_a_submission_and_not_published(app):
    accepted = app.register(job("mail", "to"))
    refusal = app.register(job("mail", "to", "subject"), 409)
    assert app.get("jobs/mail/versions/latest")["contract"] == job("mail", "to")
    app.get("jobs/mail/versions/2", 404)
    kept = app.get(f"submissions/{refusal['submission']}")
    assert (kept["contracts"], kept["report"]) == ([job("mail", "to", "subject")], refusal["report"])
    assert [(entry["id"], entry["verdict"]) for entry in app.get("submissions")["items"]] == [
        (refusal["submission"], "incompatible"),
        (accepted["submission"], "compatible"),
    ]


def test_a_refused_first_registration_makes_no_app(app):
    app.register(kinds("a", "b") | {"reads": [kinds("a")["input"]]}, 409)
    app.get("jobs", 404)


def test_a_dry_run_answers_alike_and_stores_nothing(app):
    assert app.release(None, [job("mail", "to")], 200, dryRun=True)["versions"] == {"mail": 1}
    app.get("jobs", 404)
    app.register(job("mail", "to"))
    passed = app.register(job("mail", "to", cc={"type": "string"}), 200, dryRun=True)
    refused = app.register(job("mail", "to", "subject"), 409, dryRun=True)
    assert (passed["version"], passed["stored"], refused["submission"]) == (2, False, None)
    assert (app.latest(), len(app.get("submissions")["items"])) == ({"mail": 1}, 1)
    assert refused["report"] == app.register(job("mail", "to", "subject"), 409)["report"]


def test_a_release_is_stored_whole_or_not_at_all(app):
    app.release("r1", [job("mail", "to"), kinds("a", "b")])
    harmless = [job("mail", "to", cc={"type": "string"}), {"name": "report", "reads": [job()["input"]]}]
    app.release("r2", [*harmless, kinds("a")], 409)
    app.release("r2", [*harmless, {"name": "sync", "input": {"schema": {"type": "wrong"}}}], 422)
    assert app.latest() == {"mail": 1, "sync": 1}
    assert [entry["release"] for entry in app.get("releases")["items"]] == ["r1"]
    assert app.release("r2", [*harmless, kinds("a", "b")])["versions"] == {"mail": 2, "report": 1, "sync": 1}


def test_a_label_never_takes_other_content(app):
    app.release("r1", [job("mail", "to")])
    for other in ([job("mail", "to", cc={"type": "string"})], [job("mail", "to"), job("report")], []):
        assert "label" in app.release("r1", other, 409)["detail"]
    assert app.latest() == {"mail": 1}


def test_a_repeat_stores_nothing(app):
    jobs = [job("mail", "to"), job("report")]
    app.release("r1", jobs)
    again = app.register(job("mail", "to") | {"taskVersion": 1, "routing": "shared"}, 200)
    assert (again["version"], again["stored"], again["submission"]) == (1, False, None)
    assert app.release("r2", jobs)["versions"] == {"mail": 1, "report": 1}
    app.release("r3", [job("mail", "to", cc={"type": "string"}), job("report")])
    assert app.release("r1", jobs[::-1], 200)["versions"] == {"mail": 1, "report": 1}
    assert app.latest() == {"mail": 2, "report": 1}


def test_going_back_is_a_new_version_checked_like_any_other(app):
    app.register(kinds("a"))
    app.register(kinds("a") | {"reads": [kinds("a", "b")["input"]]})
    app.retire("sync", workers=[1])
    app.register(kinds("a", "b"))
    assert held_by(app.register(kinds("a"), 409)) == {("3", "payloads")}
    app.retire("sync", payloads=[3])
    assert app.register(kinds("a"))["version"] == 4


def test_a_renamed_job_keeps_its_history(app):
    app.release("r1", [kinds("a", "b", name="old")])
    refusal = app.release("r2", [kinds("a", "b", name="new")], 409)
    assert codes(refusal) == {"DEFAULT_DERIVED_JOB_ID_RENAME"}
    assert app.release("r2", [kinds("a", "b", name="new")], 201, waive(refusal))["versions"] == {"new": 2}
    assert [entry["contract"]["name"] for entry in app.get("jobs/new/versions")["items"]] == ["old", "new"]
    app.get("jobs/old", 404)
    assert ("1", "payloads") in held_by(app.register(kinds("a", name="new"), 409))


def test_a_job_can_go_once_it_has_drained_and_can_come_back(app):
    app.release("r1", [job("mail", "to"), kinds("a")])
    assert codes(app.release("r2", [job("mail", "to")], 409)) == {"JOB_REMOVED"}
    app.retire("sync", payloads=[1])
    app.release("r2", [job("mail", "to")])
    assert app.get("jobs/sync")["removed"]

    assert codes(app.release("r3", [job("mail", "to"), kinds("a")], 409)) == {"NO_WORKER_READY"}
    app.deploy("r2", role="producer", environment="staging")
    assert held_by(app.release("r3", [job("mail", "to"), kinds("b")], 409)) == {("1", "workers")}
    back = app.release("r3", [job("mail", "to"), kinds("a")])
    assert [finding["code"] for finding in findings(back)] == ["JOB_ADDED", "NO_WORKER_READY"]
    assert app.latest() == {"mail": 1, "sync": 2}


def test_a_retired_version_that_is_submitted_again_is_checked_anew(app):
    app.release("r1", [kinds("a")])
    app.retire("sync", workers=[1], payloads=[1])
    app.release("r2", [kinds("b")])
    assert held_by(app.release("r1", [kinds("a")], 409)) == {("2", "workers"), ("2", "payloads")}

    app.retire("sync", workers=[2], payloads=[2])
    assert app.get("jobs/sync")["counts"] == []
    app.register(kinds("b"), 200)
    counts = {(count["version"], count["role"]) for count in app.get("jobs/sync")["counts"]}
    assert counts == {("2", "workers"), ("2", "payloads")}


def test_of_two_concurrent_registrations_that_conflict_exactly_one_wins(app):
    def post(contract):
        return app.http.post(
            f"/v1/apps/{app.name}/jobs/{contract['name']}/versions", json=contract
        ).status_code

    for name in map(str, range(10)):
        app.register(job(name))
        # Each is safe after the first version, and neither after the other.
        rivals = [job(name, size={"type": "string"}), job(name, size={"type": "integer"})]
        for rival in rivals:
            app.register(rival, 200, dryRun=True)
        with ThreadPoolExecutor(2) as pool:
            statuses = list(pool.map(post, rivals))
        assert sorted(statuses) == [201, 409]
        latest = app.get(f"jobs/{name}/versions/latest")
        assert (latest["version"], latest["contract"]) == (2, rivals[statuses.index(201)])


def test_compare_gives_the_report_whatever_its_verdict(server):
    def compare(**more):
        body = {"previous": [kinds("a")], "next": [kinds("a", "b")], **more}
        return checked(server.http.post("/v1/compare", json=body), 200)

    report = compare()
    assert report["verdict"] == "incompatible"
    assert compare(rollout="workers-first")["verdict"] == "compatible"
    assert compare(acknowledge=waive({"report": report}))["verdict"] == "compatible"
