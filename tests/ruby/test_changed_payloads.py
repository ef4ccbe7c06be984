"""Changes to values that Rails's own methods make or use, with the errors that they call for."""

import pytest

from ruby_apps import REJECTED, UNPROVEN, UNREAD, active_job, cases, reading, sidekiq, viewing

NEEDS_B = "use(data['a'])\n«→data['b'].strip»"
PERMITTED = "params.require(:box).permit"
SELECTED = {
    "a slice gets a key that is needed": (reading(NEEDS_B, "box.attributes.slice('a'«→, 'b'»)"), REJECTED),
    "or one that may be used": (reading("«→use(data['b'])»", "box.attributes.slice('a'«→, 'b'»)"), ""),
    "or had it before": (reading(NEEDS_B, "box.attributes.slice('a', 'b')"), ""),
    "a constant lists the keys": (reading(NEEDS_B, "box.slice(*KEYS)", more="KEYS = %i[a«→ b»]"), REJECTED),
    "or the data does": (reading(NEEDS_B, "box.slice(:a, *box.keys)"), ""),
    "JSON gets the key": (reading(NEEDS_B, "box.as_json(only: %i[a«→ b»])"), REJECTED),
    "or had it from a method": (reading(NEEDS_B, "box.as_json(only: :a, methods: :b)"), ""),
    "or its text gets it": (
        reading(f"data = JSON.parse(data)\n{NEEDS_B}", "box.to_json(only: %i[a«→ b»])"),
        REJECTED,
    ),
    "a permitted key is read as a text": (
        reading("use(data[«:a→'a'»].strip)", f"{PERMITTED}(:a).to_h", active_job),
        "",
    ),
    "a permitted key is renamed": (
        reading("data[:«a→b»].strip", f"{PERMITTED}(:«a→b»).to_h", active_job),
        f"{UNREAD} {REJECTED}",
    ),
    "or is only now read, as a text": (
        reading("«→data['a'].strip»", f"{PERMITTED}(:a).to_h", active_job),
        "",
    ),
    "or was permitted as a list": (reading(NEEDS_B, f"{PERMITTED}(:a, b: []).to_h"), ""),
    "or is expected only now": (reading(NEEDS_B, "params.expect(box: [:a«→, :b»]).to_h"), REJECTED),
    "a hash becomes a slice with its keys": (
        reading("data[:a].strip", "«{a: box.a}→box.slice(:a)»", active_job),
        "",
    ),
}
TEXTS = {
    "a joined text becomes a list": (
        reading("use(data.«split(',')→map(&:strip)»)", "box.tags«.join(',')→»"),
        UNPROVEN,
    ),
    "or gets another separator": (reading("data.split('«,→;»')", "box.tags.join('«,→;»')"), UNPROVEN),
    "or the task takes both": (
        reading("use(«→data.is_a?(Array) ? data : »data.split(','))", "box.tags.join(',')"),
        "",
    ),
    "or it is only shown": (reading("use(data)", "box.tags.join('«,→;»')"), ""),
    "a date gets another format": (
        reading("Date.strptime(data, '«%d/%m→%m/%d»')", "day.strftime('«%d/%m→%m/%d»')"),
        UNPROVEN,
    ),
    "or only another parser": (reading("Date.«parse(data)→strptime(data, '%F')»", "day.strftime('%F')"), ""),
}


def showing(code):
    return viewing({"views/post_mailer/sent.html.erb": f"<%= params[:a] %>«→<%= {code} %>»"})


HELPERS = {
    "a route needs the new param": (showing("box_url(params[:b])"), REJECTED),
    "also as its id": (showing("edit_box_path(id: params[:b])"), REJECTED),
    "not in its query": (showing("box_url(1, from: params[:b])"), ""),
    "nor does that to a list": (showing("boxes_url(params[:b])"), ""),
    "or it is tested first": (showing("box_url(params[:b]) if params[:b]"), ""),
    "or the method is the app's": (
        showing("box_url(params[:b])") + "--- app/helpers/a.rb\nmodule BoxHelper; def box_url(a) = 1; end",
        "",
    ),
    "a time is localised": (showing("l(params[:b], format: :long)"), REJECTED),
    "with a default": (showing("l(params[:b], default: '')"), ""),
    "the mail goes to it": (viewing({}, "def sent = mail(to: «'a'→params[:b]»)"), REJECTED),
    "or only a copy does": (viewing({}, "def sent = mail(to: 'a'«→, cc: params[:b]»)"), ""),
}


def served(parameters, sent, body="1"):
    base = "class Service; def self.call(...) = new(...).call; end\n"
    own = f"class Dock < Service; def initialize({parameters}) = {body}; end"
    return sidekiq("def perform(name, *args) = name.constantize.call(*args)", f"'Dock', {sent}", base + own)


SERVICES = {
    "a named service is made with more": (served("a«→, b»", "x«→, y»"), UNPROVEN),
    "or in another order": (served("«a, b→b, a»", "«x, y→y, x»"), UNPROVEN),
    "or does other things": (served("a", "x", "«1→2»"), ""),
}


@pytest.mark.parametrize(("source", "expected"), cases(SELECTED, TEXTS, HELPERS, SERVICES))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
