"""Changes to the sort of a value, and to what its texts and numbers name."""

import pytest

from ruby_apps import MODELS, UNPROVEN, active_job, cases, mailer, reading, sidekiq

ROWS = "items.«to_h { |i| [i.sku, i.count] }→map { |i| {'sku' => i.sku} }»"
SORTS = {
    "a date for its text": (
        reading("«Date.parse(data)→data».beginning_of_month", "Date.current«.to_s→»", active_job),
        UNPROVEN,
    ),
    "only the caller sends one": (reading("Date.parse(data)", "Date.current«.to_s→»", active_job), UNPROVEN),
    "which plain JSON makes a text": (reading("Date.parse(data)", "Date.current«.to_s→»"), ""),
    "or to a task that takes both": (
        reading("data.to_date.beginning_of_month", "Date.current«.to_s→»", active_job),
        "",
    ),
    "the task parses the text otherwise": (
        reading("use(«Date.parse(data)→data.to_date»)", "Date.yesterday.«to_s→iso8601»"),
        "",
    ),
    "which old workers cannot do with a date": (
        reading("use(«Date.parse(data)→data.to_date»)", "Date.yesterday«.iso8601→»", active_job),
        UNPROVEN,
    ),
    "a list for a hash": (reading("use(data.«keys→join»)", "«{'a' => 1}→['a']»"), UNPROVEN),
    "where the callers do not show it": (reading("use(data.«keys→join»)", "box.tags"), UNPROVEN),
    "rows for a hash": (reading("data.each { |«sku, n→row»| use(«sku, n→row['sku']») }", ROWS), UNPROVEN),
    "the values of a hash are rows": (
        reading("data.«each { |_, row|→each_value { |row|» use(row['a']) }", "items.index_by(&:sku)"),
        "",
    ),
    "a number for a key's text": (reading("data['n'].strip", "{'n' => box.size.«to_s→to_i»}"), UNPROVEN),
    "that is converted first": (reading("data['n'].to_s.strip", "{'n' => box.size.«to_s→to_i»}"), ""),
    "the task asks for the sort": (
        reading("return data.keys if data.is_a?(Hash)\ndata.join", "«{'a' => 1}→['a']»"),
        "",
    ),
    "an attribute is converted in place": (
        reading("«use(data)→@day = data\n@day = Days.of(@day)\n@day.all_day»", "day.to_s"),
        "",
    ),
    "a hash is sorted into a list": (reading("use(data«→.sort.join»)", "items.tally"), ""),
    "a duration for a number": (reading("data«.days→».ago", "30«→.days»", active_job), UNPROVEN),
    "or another duration": (reading("data.ago", "«30.days→1.month»", active_job), ""),
    "a hash for a record": (
        reading("use(data«.label→[:label]»)", "«box→{label: 1}»", active_job, MODELS),
        UNPROVEN,
    ),
    "a record is read like a hash": (reading("use(data«.label→[:label]»)", "box", active_job, MODELS), ""),
    "also where a call no longer shows it": (
        reading("use(data«.label→[:label]»)", "«box→item.holder»", active_job, MODELS),
        "",
    ),
    "a class tests the value": (
        reading("return data if Date === data\nDate.parse(data)", "Date.current«.to_s→»", active_job),
        "",
    ),
    "another kind of job returns early": (
        sidekiq("def perform(kind, to)\nreturn Post.all(to) if kind == 'all'\nto.strip\nend", "'one', a.to_s")
        + "«→PackJob.perform_async('all', a.to_a)»",
        "",
    ),
    "a text is signed": (
        reading("use(«data→verifier.verify(data)»)", "«box.token→verifier.generate(box.token)»"),
        UNPROVEN,
    ),
    "or only checked": (reading("«→Captcha.verify(data)»\nuse(data)", "box.token"), ""),
}


def with_an_enum(enum, sent, code="Box.find(1).update!(state: data)"):
    return reading(code, sent, more=f"class Box < ApplicationRecord\nenum {enum}\nend")


def templated(code, sent, *views):
    files = "".join(f"--- app/views/post_mailer/{each}.html.erb\nHello\n" for each in views)
    return mailer(f"def sent(kind) = {code}", f"sent({sent}).deliver_later") + files


RENAMED, GAINED, SENT = "{new: 0, «shut→closed»: 1}", "{new: 0«→, shut: 1»}", "'«shut→closed»'"
ONE_MORE = "«→x ? 'shut' : »'new'"
BY_NUMBER = "KEEP = 1\nDROP = «2→3»\ndef perform(step) = step == DROP ? drop : keep"
BY_CLASS, STEPS = '"Steps::#{data.camelize}".constantize.new', "module Steps\nclass New; end\n{}\nend"
BY_METHOD = 'Box.last.public_send("#{data}!")'
NAMES = {
    "an enum's member is renamed": (with_an_enum(f":state, {RENAMED}", SENT), UNPROVEN),
    "in the older form": (with_an_enum("state: %i[new «shut→closed»]", SENT), UNPROVEN),
    "that is assigned": (with_an_enum(f":state, {RENAMED}", SENT, "Box.last.state = data"), UNPROVEN),
    "or queried": (with_an_enum(":state, «shut→closed»: 1", SENT, "Box.where(state: data).ship"), UNPROVEN),
    "of another model": (with_an_enum(f":state, {RENAMED}", SENT, "Note.create!(state: data)"), ""),
    "one is added with its call": (with_an_enum(f":state, {GAINED}", ONE_MORE), UNPROVEN),
    "or before it": (with_an_enum(f":state, {GAINED}", "'new'"), ""),
    "a call names one that was there": (with_an_enum(":state, {new: 0, shut: 1}", ONE_MORE), ""),
    "a list of texts loses one": (
        reading("raise unless %w[new «shut→»].include?(data)", "«x ? 'shut' : →»'new'"),
        UNPROVEN,
    ),
    "or gains one with its call": (reading("return unless data.in?(%w[new «→shut»])", ONE_MORE), UNPROVEN),
    "or without": (reading("return unless data.in?(%w[new «→shut»])", "'new'"), ""),
    "a test becomes such a list": (
        reading("ship if «data == 'new' || data == 'shut'→%w[new shut].include?(data)»", ONE_MORE),
        "",
    ),
    "a template is renamed": (
        templated("mail(template_name: kind)", "'«late→overdue»'", "«late→overdue»"),
        UNPROVEN,
    ),
    "one that is rendered": (
        templated("mail { |format| format.html { render kind } }", ":«late→overdue»", "«late→overdue»"),
        UNPROVEN,
    ),
    "a call names another": (templated("mail(template_name: kind)", "'«late→paid»'", "late", "paid"), ""),
    "a partial is renamed": (
        templated('render("post_mailer/#{kind}")', "'«late→overdue»'", "_«late→overdue»"),
        UNPROVEN,
    ),
    "a class comes with the call that names it": (
        reading(BY_CLASS, ONE_MORE, more=STEPS.format("«→class Shut; end»")),
        UNPROVEN,
    ),
    "or came before": (reading(BY_CLASS, ONE_MORE, more=STEPS.format("class Shut; end")), ""),
    "an enum's method comes with its call": (
        with_an_enum(f":state, {GAINED}", ONE_MORE, BY_METHOD),
        UNPROVEN,
    ),
    "or was there": (with_an_enum(":state, {new: 0, shut: 1}", ONE_MORE, BY_METHOD), ""),
    "a method's table gains a line with its call": (
        reading("{'new' => A«→, 'shut' => B»}.fetch(data)", ONE_MORE),
        UNPROVEN,
    ),
    "or without it": (reading("{'new' => A«→, 'shut' => B»}.fetch(data)", "'new'"), ""),
    "a constant gets another number": (sidekiq(BY_NUMBER, "PackJob::DROP"), "INTENT_CHANGED"),
    "that no call passes": (sidekiq(BY_NUMBER, "PackJob::KEEP"), ""),
    "or another name": (sidekiq("«A→B» = 2\ndef perform(step) = step == «A→B» && drop", "2"), ""),
}


@pytest.mark.parametrize(("source", "expected"), cases(SORTS, NAMES))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
