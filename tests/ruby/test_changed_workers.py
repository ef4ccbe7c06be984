"""Changes to the commands that start workers, and to the queues that those read."""

import pytest

from ruby_apps import QUEUE, UNPROVEN, active_job, cases, sidekiq

PERFORM = "def perform(a); end"
RUN = "bundle exec sidekiq"
BOTH = "--- config/sidekiq.yml\n:queues: [default, low]\n"
APART = "--- config/sidekiq.yml\n:queues: [default]\n--- config/sidekiq_low.yml\n:queues: [low]\n"
SECOND = f"b: {RUN} -C config/sidekiq_low.yml"
IF, END = "«→<% if ENV['X'] %>»", "«→<% end %>»"


def started(text, file="Procfile", more="", queue=":low"):
    return sidekiq(f"sidekiq_options queue: {queue}\n{PERFORM}") + f"\n{more}--- {file}\n{text}\n"


def deployed(lines, file="config/deploy.yml"):
    return started(f"servers:\n  a:\n    cmd: {RUN} -q default\n{lines}", file)


LOW = f"  b:\n    cmd: {RUN} -q low"
COMMANDS = {
    "a command comes under a condition": (deployed(f"{IF}\n{LOW}\n{END}"), UNPROVEN),
    "that production meets": (deployed(f"«→<% if Rails.env.production? %>»\n{LOW}\n{END}"), ""),
    "or does not": (deployed(f"«→<% if Rails.env.staging? %>»\n{LOW}\n{END}"), UNPROVEN),
    "or one for another queue does": (deployed(f"{LOW}\n{IF}\n  c: {RUN} -q high\n{END}"), ""),
    "one of its queues does": (deployed(f"  b: {RUN} -q high {IF}-q low{END}"), UNPROVEN),
    "or a tag gives it at times": (
        deployed(f"  b: {RUN} -q high «-q low→<%= '-q low' if ENV['X'] %>»"),
        UNPROVEN,
    ),
    "both branches have it": (deployed(f"{IF}\n{LOW}\n«→<% else %>\n{LOW} -c 1»\n{END}"), ""),
    "a list of words loses it": (deployed("  b:\n    command: [sidekiq, -q, high«, -q, low→»]"), UNPROVEN),
    "or its `args` do": (
        deployed("  b:\n    command: [bundle, exec, sidekiq]\n    args: [-q, «low→high»]"),
        UNPROVEN,
    ),
    "a text becomes such a list": (deployed(f"  b:\n    command: «{RUN} -q low→[sidekiq, --queue=low]»"), ""),
    "or is folded": (deployed(f"  b:\n    cmd: «{RUN}→>\n      {RUN}\n     » -q low"), ""),
    "a template that does not parse loses it": (
        deployed(f"{{{{ if .on }}}}\n  b: {RUN} -q «low→high»\n{{{{ end }}}}"),
        UNPROVEN,
    ),
    "only staging keeps it": (
        deployed(f"«{LOW}→»") + f"--- config/deploy.staging.yml\na: {RUN} -q low",
        UNPROVEN,
    ),
}
CAPSULE = "Sidekiq.configure_server { |c| c.capsule('one') { |one| one.queues = %w[low] } }"
FILES = {
    "`-q` takes the place of the file's list": (started(f"a: {RUN}«→ -q default»", more=BOTH), UNPROVEN),
    "and names the queue": (started(f"a: {RUN}«→ -q default -q low,2»", more=BOTH), ""),
    "or another process has the file": (started(f"a: {RUN}\n«→b: {RUN} -q default»", more=BOTH), ""),
    "or a capsule has the queue": (started(f"a: {RUN}«→ -q default»", more=f"{CAPSULE}\n{BOTH}"), ""),
    "a task goes to a queue that only the file has": (
        started(f"a: {RUN} -q default", more=BOTH, queue=":«default→low»"),
        UNPROVEN,
    ),
    "the process of a second file goes": (started(f"a: {RUN}\n«{SECOND}→»", more=APART), UNPROVEN),
    "beside one with a variable": (started(f"a: {RUN} -c $THREADS\n«{SECOND}→»", more=APART), UNPROVEN),
    "or with options from one": (started(f"a: {RUN} $OPTIONS\n«{SECOND}→»", more=APART), ""),
    "as the task leaves its queue": (
        started(f"a: {RUN}\n«{SECOND}→»", more=APART, queue=":«low→default»"),
        QUEUE,
    ),
    "or it comes": (started(f"a: {RUN}\n«→{SECOND}»", more=APART), ""),
    "or a variable names its file": (started(f"a: {RUN} -C «config/sidekiq_low.yml→$FILE»", more=APART), ""),
    "a file that no command in sight loads loses it": (
        started(f"a: {RUN}", more=APART.replace("[low]", "[«low→high»]")),
        UNPROVEN,
    ),
    "the queue moves to a file's capsule": (
        started(":queues: [default«, low]→]\n:capsules:\n  one:\n    :queues: [low]»", "config/sidekiq.yml"),
        "",
    ),
    "the first list lacks `default`": (started(f"a: {RUN}«→ -q low»", queue=":default"), UNPROVEN),
    "or has it": (started(f"a: {RUN}«→ -q low -q default»", queue=":default"), ""),
    "the first capsule leaves it to the process": (sidekiq(PERFORM, more=f"«→{CAPSULE}»"), ""),
}


def on(adapter, more, queue=":low"):
    setting = f"\n--- config/application.rb\nconfig.active_job.queue_adapter = :{adapter}\n"
    return active_job(f"queue_as {queue}\n{PERFORM}") + setting + more


def solid(queues):
    return on("solid_queue", f"--- config/queue.yml\nproduction:\n  workers:\n    - queues: {queues}\n")


def pools(text, queue=":low"):
    return on("good_job", f"config.good_job.queues = {text}\n", queue)


OTHERS = {
    "Solid Queue's `*` becomes a list without it": (solid("«'*'→[default]»"), UNPROVEN),
    "or with it": (solid("«'*'→[default, low]»"), ""),
    "GoodJob loses its pool": (pools("'default:4«;low:1→»'"), UNPROVEN),
    "or gets other threads": (pools("'«default:4;low:1→+low, default:5»'"), ""),
    "or reads all no more": (pools("'«*→default»'"), UNPROVEN),
    "or all but this one": (pools("'«*→-low»'"), UNPROVEN),
    "or all but another": (pools("'«*→-high»'"), ""),
    "or has a pool for what another leaves out": (pools("'«*→low:1;-low:4»'"), ""),
    "or takes them from a variable": (pools("«'low'→ENV['QUEUES']»"), ""),
    "a task goes to a queue without a pool": (pools("'low'", ":«low→high»"), UNPROVEN),
    "or between two that one reads": (pools("'-slow'", ":«low→high»"), ""),
    "its hash of settings loses it": (on("good_job", "config.good_job = {queues: 'a«,low→»'}"), UNPROVEN),
    "or its command does": (
        on("good_job", "--- Procfile\na: bin/good_job start --queues=a«,low→»"),
        UNPROVEN,
    ),
    "and another reads all": (
        on("good_job", "--- Procfile\na: bin/good_job start --queues=a«,low→»\nb: bin/good_job start"),
        "",
    ),
}


@pytest.mark.parametrize(("source", "expected"), cases(COMMANDS, FILES, OTHERS))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
