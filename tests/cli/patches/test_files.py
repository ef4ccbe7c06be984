"""The patches as files: their bytes, their paths, their folder, and plans without the old source."""

import json
import shutil
from pathlib import Path

import pytest

from jobcompat.client import Client
from repositories import git

TASK = "@shared_task\ndef {name}(order_id, {0}):\n    'Rückerstattung'\n    done.append({0})\n"


def app(team, parameter, name="refund"):
    call = f"print('größe'); tasks.{name}.delay(order, {parameter}=why)"
    return team.app(TASK.format(parameter, name=name), call)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.rstrip("\n").encode(),
        lambda text: f"# coding: latin-1\n\f\n{text}".encode("latin-1"),
    ],
    ids=["crlf", "bom", "tabs", "no-last-newline", "latin-1"],
)
def test_a_files_own_ways_survive(team, spelled):
    gone = "\n\n@shared_task\ndef fax(n):\n    done.append(n)\n"
    old, new = app(team, "note"), app(team, "reason")
    old["shop/tasks.py"] += gone
    old["shop/views.py"] += "    tasks.fax.delay(1)\n"
    shipped = team.ship(*({name: spelled(text) for name, text in side.items()} for side in (old, new)))
    for name in ("shop/tasks.py", "shop/views.py"):
        data = shipped.releases[1][name]
        plain = data.decode("latin-1" if data.startswith(b"# coding") else "utf-8-sig")
        plain = plain.replace("\r\n", "\n").replace("\t", "    ").removeprefix("# coding: latin-1\n\f\n")
        assert spelled(plain) == data


def test_a_plan_for_source_reads_like_this(team, snapshot):
    shipped = team.ship(app(team, "note"), app(team, "reason"), None)
    assert shipped.text + Path(".plan/release-1.patch").read_text() == snapshot


def test_newer_syntax_is_edited_too(team):
    old, new = app(team, "note"), app(team, "reason")
    for side in old, new:
        side["shop/tasks.py"] += "\ntype Ids = list[int]\ndef first[T](items: list[T]) -> T: ...\n"
    assert len(team.ship(old, new, None).steps) == 3


def test_paths_start_at_the_top_of_the_repository(team, monkeypatch):
    old, new = (
        {f"my sérver/{name}": text for name, text in app(team, p).items()} for p in ("note", "reason")
    )
    team.change(old, new)
    git("checkout", "-b", "work")
    team.merge()
    monkeypatch.chdir("my sérver")
    assert "at the top of the repository" in team.plan().stdout
    git("apply", "my sérver/.plan/release-1.patch", at="..")
    assert team.run("check", ".", "--against", "git:main").exit_code == 0


def test_without_a_repository_they_start_at_the_folder(team):
    shutil.rmtree(".git")
    for folder, parameter in ("old", "note"), ("new", "reason"):
        team.put({f"{folder}/{name}": text for name, text in app(team, parameter).items()})
    text = team.run("plan", "new", "--against", "old", "--output", "out").stdout
    assert "release-1.patch`, in new." in text
    git("apply", "../out/release-1.patch", at="new")
    assert team.run("check", "new", "--against", "old").exit_code == 0


def test_patches_are_replaced_with_their_plan_unless_edited(team):
    team.change(app(team, "note"), app(team, "reason"))
    team.plan()
    team.put(app(team, "note", name="pay_back"))
    team.plan()
    assert [file.name for file in Path(".plan").glob("*.patch")] == ["release-1.patch"]
    Path(".plan/release-1.patch").write_text("mine")
    assert (team.plan().exit_code, Path(".plan/release-1.patch").read_text()) == (2, "mine")


def test_a_safe_change_needs_no_patch(team):
    new = app(team, "note")
    new["shop/tasks.py"] = new["shop/tasks.py"].replace("note)", "note, more=1)", 1)
    team.change(app(team, "note"), new)
    assert team.plan().stdout.endswith("plan: 1 release.\n")
    assert not list(Path(".plan").glob("*.patch"))


@pytest.fixture
def registry(team, server, app_name):
    def ask(*arguments):
        return team.run(*arguments, "--url", server.url, "--app", app_name)

    team.change(app(team, "note"), app(team, "note"))
    assert ask("register", ".", "--release", "one").exit_code == 0
    assert ask("deployment", "--environment", "production", "--release", "one").exit_code == 0
    return ask


@pytest.mark.parametrize(("name", "more", "count"), [("pay_back", "", 1), ("refund", ", more=1", 2)])
def test_with_a_registry_there_are_the_patches_that_need_no_old_source(team, registry, name, more, count):
    new = app(team, "note", name)
    team.put(
        {
            file: text.replace("note):", f"note{more}):").replace("=why)", f"=why{more})")
            for file, text in new.items()
        }
    )
    assert f"plan: {count} release" in registry("plan", ".", "--output", ".plan").stdout
    git("apply", ".plan/release-1.patch")
    assert registry("check", ".").exit_code == 0


def test_with_a_registry_a_deleted_task_has_no_source(team, registry):
    team.put(team.app("@shared_task\ndef other(): ...", "pass"))
    plan = json.loads(registry("plan", ".", "--output", ".plan", "--format", "json").stdout)
    assert (plan["found"], plan["noPatch"]["job"]) == (True, "shop.tasks.refund")
    assert "only the old source" in plan["noPatch"]["why"]


def test_the_registrys_own_plan_pins_a_renamed_task(team, registry, server, app_name):
    team.put(app(team, "note", "pay_back"))
    with Client(server.url, app_name) as client:
        (release,) = client.plan(".").releases
    assert [contract["id"] for contract in release.contracts] == ["shop.tasks.refund"]
    assert '`name="shop.tasks.refund"` in its decorator' in release.actions[0].does


def test_a_first_release_needs_no_patch(team, server, app_name):
    team.put(app(team, "note"))
    assert team.run("plan", ".", "--url", server.url, "--app", app_name).stdout.endswith("plan: 1 release.\n")
