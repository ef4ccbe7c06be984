"""Releases that are read from an RQ app's source, in the registry."""

from api.scenario import codes
from jobcompat.loading.release import extraction


def test_a_function_outlasts_its_last_caller(app, tmp_path):
    def release(code):
        (tmp_path / "work.py").write_text(f"import django_rq\ndef other(): ...\n{code}")
        return extraction(tmp_path).contracts

    idle = "def brew(cup): ...\n"
    sent = f"{idle}django_rq.enqueue(brew, 1)"
    for label, code in ("r1", sent), ("r2", idle):
        app.release(label, release(code))
        app.deploy(label)
    assert codes(app.release("r3", release(""), 409)) == {"JOB_REMOVED"}
    assert codes(app.release("r3", release("def brew(cup, sugar): ..."), 409)) == {"PAYLOAD_REJECTED"}
    app.release("r3", release(sent))


def test_a_class_outlasts_its_last_call(app, tmp_path):
    def release(code):
        head = "import django_rq\ndef other(): ...\ndef brew(cup): ...\ndjango_rq.enqueue(brew, row)\n"
        (tmp_path / "work.py").write_text(head + code)
        return extraction(tmp_path).contracts

    cup, mug = "class Cup: ...\n", "class Mug: ...\n"
    for label, code in ("r1", f"{cup}{mug}django_rq.enqueue(brew, Cup())"), ("r2", cup + mug):
        app.release(label, release(code))
        app.deploy(label)
    assert codes(app.release("r3", release(mug), 409)) == {"UNPROVEN"}
    app.release("r3", release(cup))
