"""What all apps share. The tests give each worker its settings, and read what it writes down."""

import json
import os
import re
from datetime import timedelta
from functools import wraps
from pathlib import Path

from jobcompat_guard import reports

SETTINGS = json.loads(os.environ["SETTINGS"])
NAME, FOLDER = SETTINGS["name"], Path(SETTINGS["folder"])
IS_NEW = NAME.startswith("new")
PARK_AFTER = timedelta(seconds=SETTINGS.get("park_after", 3600))

# A job that waited for a registry which hangs would outlast its test.
reports._EVERY, reports._TIMEOUT = 0.2, 3600


def note(event, key, **facts):
    with (FOLDER / "ledger").open("a") as file:
        file.write(json.dumps({"event": event, "key": key, "worker": NAME, **facts}) + "\n")


def note_keys(event, payload, **facts):
    for key in set(re.findall(r"key:[\w-]+", str(payload))):
        note(event, key, **facts)


def passing_a_session(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        kwargs.pop("trace", None)
        return function(*args, session="session", **kwargs)

    return wrapper
