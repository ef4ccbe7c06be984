"""Shapes of app whose reading must not grow faster than they do."""

import gc

from jobcompat.extract.python.analysis.project import Project
from jobcompat.loading.readers import Readers
from jobcompat.loading.release import extraction, read


def contracts(tmp_path, files):
    (tmp_path / "shop").mkdir()
    for name, text in (files | {"__init__": ""}).items():
        (tmp_path / "shop" / f"{name}.py").write_text(text)
    return {contract.id: contract.input.schema.get("calls") for contract in read(tmp_path).contracts}


def test_modules_that_all_import_everything_from_each_other(tmp_path):
    stars = "from celery import shared_task\n" + "".join(f"from shop.m{n} import *\n" for n in range(40))
    task = "@shared_task\ndef task{}(id):\n    task{}.delay(abs(id))\n"
    found = contracts(tmp_path, {f"m{n}": stars + task.format(n, (n + 7) % 40) for n in range(40)})
    assert found == {f"shop.m{n}.task{n}": [{"args": 1}] for n in range(40)}


def test_the_last_star_that_has_a_name_gives_it_also_through_a_long_chain(tmp_path):
    task = "from celery import shared_task\n@shared_task\ndef run(id): ...\n"
    chain = {f"m{n}": f"from shop.m{n + 1} import *\n" for n in range(1200)} | {"m1200": task}
    caller = "from shop.early import *\nfrom shop.m0 import *\nrun.delay(id)\n"
    found = contracts(tmp_path, chain | {"early": task, "views": caller})
    assert found == {"shop.early.run": None, "shop.m1200.run": [{"args": 1}]}


def test_tasks_of_one_name_each_get_their_own_calls(tmp_path):
    files = {
        f"jobs{n}": "from celery import shared_task\n@shared_task\ndef run(*ids): ...\n" for n in range(3)
    }
    files["a"] = "from shop.jobs0 import run\nrun.delay()\n"
    files["b"] = "from shop import jobs1\njobs1.run.delay(id)\n"
    files["c"] = "from shop import jobs2\nmodule = jobs2\nmodule.run.delay(id, id)\n"
    found = contracts(tmp_path, files)
    assert [calls[0].get("args", 0) for calls in found.values() if len(calls) == 1] == [0, 1, 2]


def test_a_reading_keeps_no_earlier_one_alive(tmp_path):
    readers = Readers()
    for number in range(4):
        (tmp_path / f"tasks{number}.py").write_text("import celery\n@celery.shared_task\ndef job(): ...")
        (tmp_path / f"tasks{number - 1}.py").unlink(missing_ok=True)
        extraction(tmp_path, readers=readers)
    gc.collect()
    projects = [each for each in gc.get_objects() if type(each) is Project]
    assert sum(module.file.parent == tmp_path for each in projects for module in each.modules) == 1


def test_a_reading_that_stays_alive_keeps_no_later_one(tmp_path):
    def alive():
        gc.collect()
        projects = (each for each in gc.get_objects() if type(each) is Project)
        return [each for each in projects if any(module.file.parent == tmp_path for module in each.modules)]

    readers, first = Readers(), None
    for number in range(8):
        (tmp_path / "tasks.py").write_text(f"import celery\n@celery.shared_task\ndef job{number}(): ...")
        extraction(tmp_path, readers=readers)
        first = first or alive()
    assert len(alive()) == 2
