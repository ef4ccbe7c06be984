"""Changes to code that rewrites a job's arguments on its way, with the errors that they call for."""

import pytest

from ruby_apps import ON_SIDEKIQ, REJECTED, UNPROVEN, UNREAD, active_job, cases, sidekiq

PERFORM = "def perform(a, b = nil); end"
ADDED = "Sidekiq.configure_client { |c| c.client_middleware { |chain| chain.add Tenant } }"
SERVED = "Sidekiq.configure_server { |c| c.server_middleware { |chain| chain.add Tenant } }"


def sending(code, more="", added=ADDED, end="yield"):
    middleware = f"class Tenant\ndef call(cls, job, queue, pool)\n{code}\n{end}\nend\n{more}\nend\n"
    return sidekiq(PERFORM, more=f"{middleware}{added}\n")


def serving(code, more=""):
    return sending(code, more, SERVED).replace("queue, pool", "queue")


PUSH = "job['args'] << 1"
TAG = "def tag(list)\n{}\nend"
CODEC = "module Codec\ndef self.pack(value) = {}\nend\n"
OTHER = "class BoxJob; include Sidekiq::Job; def perform; end; end\n"
MIDDLEWARE = {
    "middleware puts an argument first": (sending("«→job['args'].unshift(1)»"), UNPROVEN),
    "or no longer": (sending("«job['args'].unshift(1)→»"), UNPROVEN),
    "or at the other end": (sending("job['args'].«unshift→push»(1)"), UNPROVEN),
    "it maps them": (serving("«→job['args'].map!(&:to_s)»"), UNPROVEN),
    "or a copy": (serving("«→use(job['args'].dup.map!(&:to_s))»"), ""),
    "or a copy's member": (serving("«→job['args'].dup.first.delete('a')»"), UNPROVEN),
    "or a list that it made": (serving("«→shown = job['args'].map(&:to_s)\nshown << '...'»"), ""),
    "it replaces them": (serving("«→job.fetch('args').replace([1])»"), UNPROVEN),
    "or merges others in": (sending("«→job.merge!('args' => [1])»"), UNPROVEN),
    "or another key": (sending("«→job.merge!('shop' => 1)»"), ""),
    "or a hash that is not in sight": (sending("job.merge!(Trace.«headers→fields»)"), UNPROVEN),
    "or one with a part that is not": (sending("job.update('shop' => 1, **Trace.«a→b»)"), UNPROVEN),
    "or one whose method changes": (sending("job.merge!(extra)", "def extra = Trace.«a→b»"), UNPROVEN),
    "or sets each key of one": (sending("Trace.«a→b».each { |key, value| job[key] = value }"), UNPROVEN),
    "with a prefix": (sending('Trace.«a→b».each { |key, value| job["x_#{key}"] = value }'), ""),
    "or only where it is missing": (sending("job.reverse_merge!(Trace.«a→b»)"), ""),
    "a line beside such a merge changes": (sending("job.merge!(Trace.a)\njob['shop'] = «1→2»"), ""),
    "a hash in sight changes": (sending("job.merge!(extra)", "def extra = {'shop' => Trace.«a→b»}"), ""),
    "or adds to another key": (sending("«→(job['tags'] ||= []) << 'a'»"), ""),
    "a constant names the key": (sending("«→job[KEY] += [1]»", "KEY = 'args'"), UNPROVEN),
    "it hides them in a copy of the message": (
        serving("«→shown = job.dup\nshown['args'] = []\nuse(shown)»"),
        "",
    ),
    "or empties those that the copy shares": (serving("«→shown = job.dup\nshown['args'].clear»"), UNPROVEN),
    "it assigns them beside another": (serving("«→job['args'], shop = split(job)»"), UNPROVEN),
    "or changes them by `send`": (serving("«→job['args'].send(:fill, 1)»"), UNPROVEN),
    "or has them stored": (serving("«→Audit.create!(job['args'])»"), ""),
    "a helper yields them": (
        serving("«→listing(job) { |args| args.shift }»", "def listing(job) = yield(job['args'])"),
        UNPROVEN,
    ),
    "it is for another case": (serving("case queue\nwhen '«a→b»' then job['args'].shift\nend"), UNPROVEN),
    "or takes other keys out": (
        serving("KEYS.each { |key| job['args'].last.delete(key) }", "KEYS = %w[«a→b»]"),
        UNPROVEN,
    ),
    "it has an alias for them": (sending("args = job['args']\n«→args << 1»"), UNPROVEN),
    "or for the message": (sending("item = job\n«→item['args'] << 1»"), UNPROVEN),
    "or for one of them": (sending("_, options = job['args']\n«→options['shop'] = 1»"), UNPROVEN),
    "or an instance variable": (
        sending("@args = job['args'] || []\ntag", "def tag = «1→@args.pop»"),
        UNPROVEN,
    ),
    "the alias is for a copy by then": (
        sending("args = job['args']\nargs = args.map(&:to_s)\n«→args << 1»"),
        "",
    ),
    "the alias is renamed": (sending("«args→list» = job['args']\n«args→list» << 1"), ""),
    "it digs for one": (serving("«→job.dig('args', 0).delete('a')»"), UNPROVEN),
    "or loops over them": (serving("«→job['args'].each { |each| each.symbolize_keys! }»"), UNPROVEN),
    "or by a symbol": (serving("«→job['args'].grep(Hash).each(&:compact!)»"), UNPROVEN),
    "or only to read": (serving("«→job['args'].each { |each| use(each) }»"), ""),
    "a helper gets them": (sending("«→tag(job['args'])»", TAG.format("list << 1")), UNPROVEN),
    "and changes them otherwise": (sending("tag(job['args'])", TAG.format("list << «1→2»")), UNPROVEN),
    "or only reads them": (sending("«→tag(job['args'])»", TAG.format("use(list.size)")), ""),
    "or logs beside that": (sending("tag(job['args'])", TAG.format("«→logger.info(list)»\nlist << 1")), ""),
    "a helper gets the message": (
        sending("«→tag(list: job)»", "def tag(list:) = list['args'].pop"),
        UNPROVEN,
    ),
    "or gives the arguments": (sending("«→list(job) << 1»", "def list(job) = job['args']"), UNPROVEN),
    "or is another class's": (
        sending("«→Tagger.new(job).run»")
        + "class Tagger\nattr_reader :job\ndef initialize(job) = @job = job\ndef run = job['args'] << 1\nend",
        UNPROVEN,
    ),
    "or a gem's": (sending("«→Vault.seal!(job['args'])»"), UNPROVEN),
    "or calls itself": (
        sending("«→tag(job['args'])»", TAG.format("list.each { tag(_1) }\nlist.pop")),
        UNPROVEN,
    ),
    "a helper is given another value": (
        sending("tag(job['args'], «1→2»)", "def tag(list, value) = list << value"),
        UNPROVEN,
    ),
    "a variable has another value": (sending("shop = «1→2»\njob['args'] << shop"), UNPROVEN),
    "or is filled otherwise": (sending("more = {}\nmore['«a→b»'] = 1\njob['args'] << more"), UNPROVEN),
    "or is for something else": (sending(f"shop = «1→2»\njob['shop'] = shop\n{PUSH}"), ""),
    "a method gives another value": (sending("job['args'] << shop", "def shop = «1→2»"), UNPROVEN),
    "or another class's does": (
        sending("job['args'].map! { |each| Codec.pack(each) }") + CODEC.format("value.«to_json→to_yaml»"),
        UNPROVEN,
    ),
    "it gets a condition": (sending(f"{PUSH}«→ if Current.shop»"), UNPROVEN),
    "which is turned": (sending(f"{PUSH} «if→unless» Current.shop"), UNPROVEN),
    "or is a guard": (sending(f"«→return yield if queue == 'low'»\n{PUSH}"), UNPROVEN),
    "or is put otherwise": (sending(f"«{PUSH} if Current.shop→if Current.shop\n{PUSH}\nend»"), ""),
    "or stands at the helper's call": (
        sending("tag(job['args'])«→ if late?»", TAG.format("list.pop")),
        UNPROVEN,
    ),
    "two changes swap": (sending("job['args'] << «1→2»\njob['args'] << «2→1»"), UNPROVEN),
    "a change moves behind the job": (
        serving("«job['args'].pop→»").replace("yield", "yield\n«→job['args'].pop»"),
        UNPROVEN,
    ),
    "it is for another class": (sending(f"«→{PUSH} if job['class'] == 'BoxJob'»") + "«→" + OTHER + "»", ""),
    "it calls its block": (
        sending(f"«→{PUSH}»", end="block.call").replace("pool)", "pool, &block)"),
        UNPROVEN,
    ),
    "it is only now added": (sending(PUSH, added=f"«→{ADDED}»"), UNPROVEN),
    "or added for workers too": (
        sending(PUSH, added=f"{ADDED}\n«→{ADDED.replace('e_client', 'e_server')}»"),
        UNPROVEN,
    ),
    "or under a condition": (sending(PUSH, added=f"{ADDED}«→ if ENV['X']»"), UNPROVEN),
    "or with another option": (sending(PUSH, added=ADDED.replace("Tenant", "Tenant, «1→2»")), UNPROVEN),
    "one that rewrites nothing is added": (sending("use(job['args'])", added=f"«→{ADDED}»"), ""),
}


def patched(target, method):
    return sidekiq(PERFORM, more=f"module Patch\n{method}\nend\n{target}.prepend(Patch)\n")


OUTBOX = """
module Outbox
  def self.put(*args)
    job = {{'class' => PackJob, 'args' => args}}
    {}
    Sidekiq::Client.push(job)
  end
  def self.tag(list) = list.unshift(2)
end
Outbox.put(x)
"""


def pushing(code):
    return sidekiq(PERFORM, more=OUTBOX.format(code))


def overriding(code, perform=PERFORM):
    helper = "def self.tag(list) = list.unshift(shop)"
    return sidekiq(f"def self.perform_async(*args)\n{code}\nsuper(*args)\nend\n{helper}\n{perform}", "x")


def wrapped(code):
    wrapper = (
        f"module Around\ndef perform(*args)\n{code}\nsuper(*args)\nend\ndef tag(list) = list.reverse!\nend\n"
    )
    return sidekiq(f"prepend Around\n{PERFORM}", "x, y", wrapper)


ONE = "def perform(a); end"
WRAPPERS = {
    "a patch of the client rewrites them": (
        patched("Sidekiq::Client", "def push(item)\n«→item['args'] << 1»\nsuper\nend"),
        UNPROVEN,
    ),
    "or only labels the job": (
        patched("Sidekiq::Client", "def push(item)\n«→item['shop'] = 1»\nsuper\nend"),
        "",
    ),
    "or rewrites a copy that it passes on": (
        patched("Sidekiq::Client", "def push(item)\nitem = item.dup\n«→item['args'] += [1]»\nsuper\nend"),
        UNPROVEN,
    ),
    "or merges others into one": (
        patched("Sidekiq::Client", "def push(item) = super(item«→.merge('args' => [1])»)"),
        UNPROVEN,
    ),
    "or only a label": (patched("Sidekiq::Client", "def push(item) = super(item«→.merge('shop' => 1)»)"), ""),
    "a patch of the processor does": (
        patched("Sidekiq::Processor", "def execute_job(job, args)\n«→args.map!(&:to_s)»\nsuper\nend"),
        UNPROVEN,
    ),
    "another class has such a method": (patched("Basket", "def push(item)\n«→item['args'] << 1»\nend"), ""),
    "a wrapper rewrites the message": (pushing("«→job['args'].unshift(2)»"), UNPROVEN),
    "or by an alias": (pushing("list = job['args']\n«→list.reverse!»"), UNPROVEN),
    "or by a helper": (pushing("«→tag(job['args'])»"), UNPROVEN),
    "or in another way": (pushing("job['args'].map!(&:«to_s→to_i»)"), UNPROVEN),
    "or labels it": (pushing("«→job['shop'] = 1»"), ""),
    "an override appends one": (overriding("«→args << 1»", ONE), REJECTED),
    "that the job takes": (overriding("«→args << 1»"), ""),
    "or maps them": (overriding("«→args.map!(&:to_json)»"), UNPROVEN),
    "or sends a mapped copy": (overriding("«→args = args.map(&:to_json)»"), UNPROVEN),
    "or a plain one": (overriding("«→args = args.dup»"), ""),
    "or has an alias": (overriding("list = args\n«→list.unshift(1)»"), UNPROVEN),
    "or a helper": (overriding("«→tag(args)»"), UNPROVEN),
    "a module around `perform` maps them otherwise": (wrapped("args.map!(&:«to_s→to_i»)"), UNPROVEN),
    "or puts another first": (wrapped("args.unshift(«shop→user»)"), UNPROVEN),
    "or begins to use a helper": (wrapped("«→tag(args)»"), f"{UNREAD} {UNPROVEN}"),
    "or only logs them": (wrapped("«→logger.info(args)»"), ""),
}


def calling_back(code, more=""):
    return active_job(f"before_enqueue do |job|\n{code}\nend\n{more}\ndef perform(*a); end", more=ON_SIDEKIQ)


OF_ACTIVE_JOB = {
    "a callback has an alias": (calling_back("list = job.arguments\n«→list.unshift(1)»"), UNPROVEN),
    "or a helper": (calling_back("«→tag(job.arguments)»", TAG.format("list << 1")), UNPROVEN),
    "or gets a condition": (calling_back("job.arguments << 1«→ if late?»"), UNPROVEN),
    "or saves a record": (calling_back("box = job.arguments.first\n«→box.update(state: 1)\nbox.save!»"), ""),
}


@pytest.mark.parametrize(("source", "expected"), cases(MIDDLEWARE, WRAPPERS, OF_ACTIVE_JOB))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
