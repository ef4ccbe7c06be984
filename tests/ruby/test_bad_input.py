"""Source that is broken, or oddly encoded."""

import pytest

from jobcompat.errors import InvalidInput
from jobcompat.loading.release import extraction

JOB = """\
class PackJob
  include Sidekiq::Job
  def perform(id, size = 'é')
  end
end
PackJob.perform_async(1)
"""


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + JOB.encode(),
        JOB.replace("\n", "\r\n").encode(),
        b"# encoding: iso-8859-1\n" + JOB.encode("latin-1"),
        b"# \xff\xfe\n" + JOB.encode(),
        b"# coding: no-such\n" + JOB.encode(),
        JOB.encode() + b"__END__\nclass (",
    ],
)
def test_the_encoding_of_a_file_changes_nothing(app, tmp_path, data):
    (tmp_path / "job.rb").write_bytes(data)
    assert extraction(tmp_path).contracts == extraction(app(JOB).folder).contracts


def test_an_error_in_another_method_hides_nothing_and_is_remarked(app):
    found = app(JOB.replace("  def perform", "  def other\n    x = = 1\n  end\n  def perform"))
    assert found.errors_after(app(JOB)) == set()
    assert [(each.location.line, each.hides_tasks) for each in found.remarks] == [(4, True)]


@pytest.mark.parametrize(
    ("whole", "broken"),
    [("(id,", "(id, @ ,"), ("  end\n", ""), ("class PackJob", "class PackJob <<"), ("'é')", "'é'")],
)
def test_an_error_that_may_hide_the_parameters_passes_no_change(app, whole, broken):
    found = app(JOB.replace(whole, broken).replace("(id", "(id, more"))
    assert found.errors_after(app(JOB))
    assert any("does not parse" in each.message for each in found.remarks)


@pytest.mark.parametrize(
    "code",
    [
        "PackJob.perform_async(" + "[" * 3000 + "]" * 3000 + ")",
        "PackJob" + ".set" * 3000 + ".perform_async(1)",
        "A = B\nB = A\nA.perform_async",
        "class C < D; end\nclass D < C; include M; end\nmodule M; include M; end",
        "def a(job) = b(job)\ndef b(job) = a(job) || job.perform_async(1)\na(PackJob)",
        "class PackJob; def perform(data) = perform(data['a']); end",
        "class PackJob; def perform(*args) = perform(*args); end",
        "class PackJob; def perform(_, _, (a, b), from = 1e999, *, **nil, &); end; end",
    ],
    ids=range(8),
)
def test_odd_code_is_read(app, code):
    assert "PackJob" in app(JOB + code).jobs


def test_modules_that_are_nested_too_deeply_give_a_message(app):
    with pytest.raises(InvalidInput, match="nested too deeply"):
        app(JOB + "module A\n" * 2000 + "end\n" * 2000)
