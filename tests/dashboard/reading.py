"""What a page says, and the commands that it offers."""

import html
import re
import shlex

from click.testing import CliRunner

from api.scenario import checked
from jobcompat.cli import main


def markup(http, path, card=None):
    answer = http.get(path)
    assert answer.status_code == 200, answer.text
    return re.search(f'id="{card}".*?</section>', answer.text, re.DOTALL)[0] if card else answer.text


def text(http, path, card=None):
    return " ".join(_plain(markup(http, path, card)).split())


def commands(page):
    return list(map(_plain, re.findall('class="command"><pre[^>]*>(.*?)</pre>', page, re.DOTALL)))


def migration_pages(app):
    query = {}
    while query is not None:
        page = checked(app.http.get("/v1/overview", params=query), 200)["migrations"]
        yield page["items"]
        query = page["next"] and {"migrations": page["next"]}


def migrations(app):
    return {each["job"]: each for page in migration_pages(app) for each in page if each["app"] == app.name}


def run(command):
    """As pasted into a shell that has no variable of ours."""
    program, *words = shlex.split(command)
    assert program == "jobcompat"
    return CliRunner().invoke(main, words, env={"COLUMNS": "200"}, catch_exceptions=False)


def _plain(part):
    return html.unescape(re.sub("<[^>]*>", "", part))
