"""`--against git:REF`, in real repositories."""

import shutil
import tempfile
from pathlib import Path

import pytest

from jobcompat.contracts.files import load
from jobcompat.loading.previous import previous_release
from repositories import commit, git

pytestmark = pytest.mark.usefixtures("repository")

JOB = "name: invoice\ninput: {schema: %s}\n"
TEXT, NUMBER = '{"type": "string"}', '{"type": "integer"}'


@pytest.fixture
def check(run):
    return lambda path="jobs", against="git:main", **env: run("check", path, "--against", against, **env)


@pytest.fixture
def branch(write):
    """One job on main, with its schema outside its folder, and a branch that starts there."""
    write("jobs/invoice.job.yaml", JOB % "../schemas/invoice.json")
    write("schemas/invoice.json", TEXT)
    commit()
    git("switch", "-c", "work")


def breaks(result):
    return result.exit_code == 1 and "PAYLOAD_REJECTED" in result.stdout


def refusal(result):
    assert result.exit_code == 2, result.output
    assert "jobcompat-" not in result.stderr and "fault in jobcompat" not in result.stderr
    return result.stderr


def test_a_break_in_a_schema_elsewhere_is_found_and_nothing_is_touched(check, branch, write, tmp_path):
    def everything():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    write("schemas/invoice.json", NUMBER)
    write("jobs/new.job.yaml", "name: new")
    before = everything()
    result = check()
    assert breaks(result)
    assert f"Compared with main (merge base {git('rev-parse', 'main')[:7]})." in result.stdout
    assert everything() == before


def test_what_main_did_since_the_branch_began_is_not_its_change(check, branch, write):
    git("switch", "main")
    write("schemas/invoice.json", NUMBER)
    commit()
    git("switch", "work")
    commit()
    assert "compatible: 0 of 1 task changed" in check().stdout
    git("merge", "--no-commit", "main")
    assert "compatible: 0 of 1 task changed" in check().stdout


def test_export_attributes_have_no_say(check, write):
    write(".gitattributes", "jobs export-ignore\n*.yaml export-ignore\n")
    write("jobs/invoice.job.yaml", JOB % TEXT)
    commit()
    write("jobs/invoice.job.yaml", JOB % NUMBER)
    assert breaks(check())


def test_previous_contracts_are_located_in_their_commit(check, branch, write):
    write("jobs/invoice.job.yaml", "name: other")
    assert "--> main:jobs/invoice.job.yaml:1\n" in check().stdout


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("{", "main:schemas/invoice.json:1: this is not JSON"),
        ('{"type": "strin"}', "main:schemas/invoice.json:1: "),
        ('{"$ref": "lost.json"}', "cannot read main:schemas/lost.json"),
        ('{"$ref": "../../outside.json"}', "leads out of the repository"),
    ],
)
def test_a_fault_at_the_base_is_located_there(check, branch, write, schema, message):
    write("schemas/invoice.json", schema)
    commit()
    write("schemas/invoice.json", TEXT)
    assert message in refusal(check(against="git:work")).replace("work:", "main:")


def test_todays_file_never_stands_in_for_the_old_one(check, write, tmp_path):
    write("jobs/invoice.job.yaml", JOB % (tmp_path / write("invoice.json", TEXT)))
    commit()
    write("invoice.json", NUMBER)
    assert "leads out of the repository" in refusal(check())


def test_every_format_brings_what_it_refers_to_and_nothing_else(write, monkeypatch, tmp_path_factory):
    write("app/jobs/a.job.yaml", "{name: a, input: {schema: ../../json/a.json}}")
    write("app/jobs/b.job.yaml", "{name: b, input: {schema: ../../avro/b.avsc}}")
    write("app/jobs/c.job.yaml", "{name: c, input: {schema: ../../proto/pay/c.proto}}")
    write("json/a.json", '{"$ref": "../shared/money.json"}')
    write("shared/money.json", NUMBER)
    write("avro/b.avsc", '{"type": "array", "items": "Hash"}')
    write("avro/Hash.avsc", '{"type": "fixed", "name": "Hash", "size": 4}')
    write("proto/pay/c.proto", 'syntax = "proto3"; import "base/m.proto"; message C { M m = 1; }')
    write("proto/base/m.proto", 'syntax = "proto3"; message M {}')
    needed = {file.name for file in Path().rglob("*.*") if ".git" not in file.parts}
    for name in ("json/x.json", "proto/x.proto", "app/jobs/x.png", "app/jobs/node_modules/x.job.yaml"):
        write(name, "unneeded")
    write("app/jobs/env/pyvenv.cfg", "")
    write("app/jobs/env/x.job.yaml", "unneeded")
    commit()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path_factory.mktemp("copies")))
    monkeypatch.chdir("app")
    with previous_release("git:main", Path("jobs"), new := load("jobs")) as previous:
        assert previous.loaded.contracts == new.contracts
        assert {file.name for file in temporary.rglob("*.*")} == needed
    assert list(temporary.iterdir()) == []


def test_links_lead_where_they_led_at_the_base(check, write):
    for version, schema in (("v1", TEXT), ("v2", NUMBER)):
        write(f"{version}/root.json", '{"$ref": "part.json"}')
        write(f"{version}/part.json", schema)
    write("real/invoice.job.yaml", JOB % "{$ref: ../current.json}")
    Path("jobs").mkdir()
    links = {"jobs/linked": "../real", "jobs/up": ".", "current.json": "v1/root.json"}
    for name, target in {**links, "jobs/far": "/no/such/place", "jobs/loop": "loop"}.items():
        Path(name).symlink_to(target)
    commit()
    assert "compatible: 0 of 1 task changed" in check().stdout
    Path("current.json").unlink()
    Path("current.json").symlink_to("v2/root.json")
    assert breaks(check())


def test_a_new_link_to_old_contracts_is_no_first_release(check, branch, write):
    Path("alias").symlink_to("jobs")
    write("schemas/invoice.json", NUMBER)
    assert breaks(check("alias"))


@pytest.mark.parametrize("path", ["jobs", "shared", "."])
def test_a_submodule_is_read_at_the_commit_that_the_base_names(check, write, tmp_path_factory, path):
    origin = tmp_path_factory.mktemp("origin")
    git("init", "-b", "main", at=origin)
    (origin / "invoice.json").write_text(TEXT)
    (origin / "own.job.yaml").write_text("{name: own, input: {schema: invoice.json}}")
    commit(origin)
    git("submodule", "add", str(origin), "shared")
    write("jobs/invoice.job.yaml", JOB % "../shared/invoice.json")
    commit()
    write("shared/invoice.json", NUMBER)
    commit("shared")
    assert breaks(check(path))

    git("submodule", "deinit", "--force", "shared")
    write("jobs/invoice.job.yaml", JOB % TEXT)
    assert "main:shared is a submodule that is not checked out" in refusal(check())


def test_a_link_into_a_submodule_that_is_not_checked_out_leads_nowhere(check, write, tmp_path):
    write("jobs/invoice.job.yaml", JOB % TEXT)
    (tmp_path / "common").mkdir()
    (tmp_path / "jobs/styles").symlink_to("../common/styles")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},common")
    commit()
    write("jobs/invoice.job.yaml", JOB % NUMBER)
    assert breaks(check())


def test_a_hook_in_a_linked_work_tree(check, branch, write, monkeypatch, tmp_path):
    git("worktree", "add", "-b", "other", "linked", "main")
    write("linked/schemas/invoice.json", NUMBER)
    assert breaks(check("linked/jobs"))
    monkeypatch.chdir("linked")
    assert breaks(check(GIT_DIR=str(tmp_path / ".git/worktrees/linked"), GIT_INDEX_FILE=".git/index"))


def test_a_repository_with_long_hashes(check, write):
    git("init", "-b", "main", "--object-format=sha256", "long")
    write("long/jobs/invoice.job.yaml", JOB % TEXT)
    commit("long")
    write("long/jobs/invoice.job.yaml", JOB % NUMBER)
    assert breaks(check("long/jobs"))


@pytest.mark.parametrize("ref", ["nowhere", "--output=written", "-h", "^main", "main..work"])
def test_an_unknown_ref(check, branch, ref):
    assert f"git knows no commit `{ref}` here. Check the name" in refusal(check(against=f"git:{ref}"))
    assert git("status", "--short") == ""


@pytest.mark.parametrize("against", ["git:", "git::jobs", "git:main:"])
def test_an_unset_variable_is_no_ref(check, branch, against):
    assert "neither `git:REF` nor `git:REF:PATH`" in refusal(check(against=against))


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone(check, branch, tmp_path, branches):
    commit()
    git("clone", "--depth=1", branches, tmp_path.as_uri(), "clone")
    assert "shallow: run `git fetch --unshallow`" in refusal(check("clone/jobs", "git:origin/main"))


def test_outside_a_repository_and_without_git(check, branch):
    assert "needs git, which is not installed" in refusal(check(PATH=""))
    shutil.rmtree(".git")
    assert "needs a git work tree, and finds none at jobs" in refusal(check())


@pytest.mark.parametrize("path", ["jobs", "."])
def test_a_first_release_says_so(check, write, path):
    write("jobs/invoice.job.yaml", JOB % TEXT)
    assert "no commit yet, so this is a first release" in check(path, "git:HEAD").stdout
    write("package.json", '{"name": "app", "version": "1"}')
    git("add", "package.json")
    git("commit", "-m", "Start")
    Path("package.json").unlink()
    result = check(path)
    assert result.exit_code == 0
    assert f"{path} has no contracts at main (merge base " in result.stdout


def test_ignored_contracts_are_no_first_release(check, write):
    write(".gitignore", "jobs/")
    write("jobs/invoice.job.yaml", JOB % TEXT)
    commit()
    assert "git ignores contracts in jobs" in refusal(check())


def test_moved_contracts_are_no_first_release(check, branch, write, monkeypatch):
    Path("jobs").rename("tasks")
    write("schemas/invoice.json", NUMBER)
    assert "give `--against git:main:jobs`" in refusal(check("tasks"))
    assert "jbos has no contracts at main" in refusal(check("tasks", "git:main:jbos"))
    monkeypatch.chdir("tasks")
    assert breaks(check(".", "git:main:jobs"))
    assert breaks(check(".", "git:main:../jobs"))


def test_a_deleted_list_of_names_is_not_taken_for_moved_contracts(check, write):
    write("countries.json", '[{"id": "no", "name": "Norway"}]')
    commit()
    git("rm", "countries.json")
    write("jobs/invoice.job.yaml", JOB % TEXT)
    assert "this is a first release" in check().output


def test_a_renamed_file_of_any_name_is_no_first_release(check, write):
    write("old.yaml", JOB % TEXT)
    commit()
    git("mv", "old.yaml", "new.yaml")
    assert "give `--against git:main:old.yaml`" in refusal(check("new.yaml"))


def test_a_job_that_moves_in_keeps_its_past(check, branch, write):
    write("other/two.job.yaml", "- {name: moved, input: {schema: {type: string}}}\n- {name: dropped}")
    commit()
    shutil.rmtree("other")
    write("jobs/moved.job.yaml", "{name: moved, input: {schema: {type: integer}}}")
    result = check(against="git:HEAD")
    assert breaks(result)
    assert "dropped" not in result.stdout


@pytest.fixture
def behind(branch, write):
    """HEAD is where main was before it changed the schema."""
    git("switch", "main")
    write("schemas/invoice.json", NUMBER)
    write("notes.txt", "later")
    commit()
    git("switch", "work")


def test_a_clean_head_behind_the_ref_is_a_rollback(check, behind, write):
    write("report.xml", "left by the build")
    write(".tools/helper.py", "")
    for path in ("jobs", ".", "jobs/invoice.job.yaml"):
        result = check(path)
        assert breaks(result)
        assert f"Compared with main itself ({git('rev-parse', 'main')[:7]}), as a rollback" in result.stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [("schemas/invoice.json", TEXT + "\n"), ("jobs/new.job.yaml", "{name: new, callers: none}")],
)
def test_uncommitted_work_on_a_branch_that_is_behind_is_compared_with_its_start(
    check, behind, write, name, text
):
    write(name, text)
    result = check()
    assert (result.exit_code, "(merge base " in result.stdout) == (0, True)


def test_a_head_that_is_the_ref_passes(check, branch):
    assert "compatible: 0 of 1 task changed" in check().stdout
