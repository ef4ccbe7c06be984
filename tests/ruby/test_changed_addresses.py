"""Changes to how the name of a queue, or the place of its store, is worked out."""

import pytest

from ruby_apps import ON_SIDEKIQ, QUEUE, UNPROVEN, active_job, cases, sidekiq

PERFORM = "def perform(a); end"
BOTH = "\n--- config/sidekiq.yml\n:queues: [a, b]\n"


def queued(queue, more=""):
    return sidekiq(f"sidekiq_options queue: {queue}\n{PERFORM}", more=more)


def queued_as(queue, more=""):
    return active_job(f"queue_as {queue}\n{PERFORM}", more=more + ON_SIDEKIQ)


def sent_to(queue, more=""):
    call = f"def ship(box)\nPackJob.set(queue: {queue}).perform_async(1)\nend\n"
    return sidekiq(PERFORM, more=call + more)


def stored(options, start=""):
    return sidekiq(PERFORM, more=f"{start}\nSidekiq.configure_server {{ |c| c.redis = {options} }}\n")


def configuring(code):
    return active_job(PERFORM, more=f"--- config/application.rb\n{code}\n")


def table(one, other):
    return f"TABLE = {{'eu' => «{one}→{other}», 'us' => «{other}→{one}»}}.freeze\n"


SWAPPED, BY_REGION = table(":a", ":b"), "TABLE[ENV['REGION']]"
PLAIN, REORDERED = (
    "TABLE = {'eu' => :a, 'us' => :b}",
    "TABLE = {«'eu' => :a, 'us' => :b→'us' => :b, 'eu' => :a»}",
)
ADAPTER, PREFIX = "config.active_job.queue_adapter = ", "config.active_job.queue_name_prefix = "
SIDEKIQ = f"{ADAPTER}:sidekiq\n"
TABLES = {
    "queues change places in a table": (queued(BY_REGION, SWAPPED), UNPROVEN),
    "and workers read both": (queued(BY_REGION, SWAPPED) + BOTH, ""),
    "only its lines do": (queued(BY_REGION, REORDERED), ""),
    "it gets another line": (queued(BY_REGION, "TABLE = {'eu' => :a, 'us' => :b«→, 'uk' => :a»}"), ""),
    "one line gets another's queue": (
        queued(BY_REGION, "TABLE = {'eu' => :a, 'us' => :b, 'uk' => «:a→:b»}"),
        UNPROVEN,
    ),
    "another variable picks the line": (queued("TABLE[ENV['«REGION→ZONE»']]", PLAIN), UNPROVEN),
    "or another default": (queued("TABLE[ENV.fetch('REGION', '«eu→us»')]", PLAIN), UNPROVEN),
    "it is fetched from": (queued("TABLE.fetch(ENV['REGION'], :a)", SWAPPED), UNPROVEN),
    "and the default is another's": (queued("TABLE.fetch(ENV['REGION'], «:a→:b»)", PLAIN), UNPROVEN),
    "it is only now fetched from": (queued("TABLE«[ENV['REGION']]→.fetch(ENV['REGION'])»", PLAIN), ""),
    "its lines are hashes": (queued(f"{BY_REGION}[:queue]", table("{queue: :a}", "{queue: :b}")), UNPROVEN),
    "that are dug into": (
        queued("TABLE.dig(ENV['REGION'], :queue)", table("{queue: :a}", "{queue: :b}")),
        UNPROVEN,
    ),
    "whose other keys change places": (
        queued(
            f"{BY_REGION}[:queue]", "TABLE = {'eu' => {queue: :a, n: «1→2»}, 'us' => {queue: :b, n: «2→1»}}"
        ),
        "",
    ),
    "a gem gives it other lines": (
        queued(BY_REGION, "TABLE = Gem.lanes.merge('eu' => «:a→:b», 'us' => «:b→:a»)"),
        UNPROVEN,
    ),
    "it is in a file": (
        queued("Rails.application.config_for(:lanes)[ENV['REGION']]")
        + "--- config/lanes.yml\nproduction: {eu: «a→b», us: «b→a»}",
        UNPROVEN,
    ),
    "its keys become symbols": (
        queued("TABLE[ENV['REGION']«→.to_sym»]", "TABLE = {«'eu' => :a, 'us' => :b→eu: :a, us: :b»}"),
        "",
    ),
    "it is a list": (queued("%i[«a b→b a»][ENV['SHARD'].to_i]"), UNPROVEN),
    "a method looks it up": (
        queued(
            "Lanes.main", SWAPPED + "module Lanes\ndef self.main\nkey = ENV['REGION']\nTABLE[key]\nend\nend"
        ),
        UNPROVEN,
    ),
    "or is given the variable": (
        queued("Lanes.of(ENV['REGION'])", SWAPPED + "module Lanes; def self.of(key) = TABLE[key]; end"),
        UNPROVEN,
    ),
    "a call looks it up": (sent_to(BY_REGION, SWAPPED), UNPROVEN),
    "by the job's data": (sent_to("TABLE[box.region]", SWAPPED), ""),
    "a block looks it up": (queued_as(f"{{ {BY_REGION} }}", SWAPPED), UNPROVEN),
    "addresses change places": (
        stored(f"{{url: {BY_REGION}}}", table("'redis://a'", "'redis://b'")),
        UNPROVEN,
    ),
    "or all options do": (stored(BY_REGION, table("{db: 1}", "{db: 2}")), UNPROVEN),
    "or only their sizes": (stored(BY_REGION, table("{db: 1, size: 5}", "{db: 1, size: 9}")), ""),
    "or a part of the address": (stored(f'{{url: "redis://jobs/#{{{BY_REGION}}}"}}', table(1, 2)), UNPROVEN),
    "adapters change places": (configuring(table(":que", ":sidekiq") + ADAPTER + BY_REGION), UNPROVEN),
    "or prefixes": (configuring(SWAPPED + SIDEKIQ + PREFIX + BY_REGION), UNPROVEN),
}


def with_options(line):
    return stored("options", f"options = {{size: 5}}\n{line}")


def in_yaml(lines, reading="Rails.application.config_for(:redis)"):
    return stored(reading) + f"--- config/redis.yml\nproduction:\n{lines}\n"


def listing(lines):
    return queued(":a") + f"\n--- config/sidekiq.yml\n:queues:\n  - default\n{lines}\n"


def solid(workers):
    job = active_job(f"queue_as :a\n{PERFORM}")
    return f"{job}--- config/queue.yml\nproduction:\n  workers:\n    - queues: b\n{workers}\n"


IF, NO_LONGER = "«→ if ENV['X']»", "« if ENV['X']→»"
ERB_IF, ERB_END = "«→<% if ENV['X'] %>»\n", "\n«→<% end %>»"
LOADED = "YAML.load(ERB.new(File.read(Rails.root.join('config', 'redis.yml'))).result)[Rails.env]"
MANY = "\n".join(f"options[:option{n}] = 1 if ENV['V{n}']" for n in range(9))
CONDITIONS = {
    "a namespace gets a condition": (with_options(f"options[:namespace] = 'a'{IF}"), UNPROVEN),
    "or loses it": (with_options(f"options[:namespace] = 'a'{NO_LONGER}"), UNPROVEN),
    "or gets one that production meets": (
        with_options("options[:namespace] = 'a'«→ unless Rails.env.test?»"),
        "",
    ),
    "the size gets one": (with_options(f"options[:size] = 9{IF}"), ""),
    "a namespace may be nil": (stored("{namespace: «'a'→ENV['X'] ? 'a' : nil»}"), UNPROVEN),
    "or is merged in at times": (with_options(f"options.merge!(namespace: 'a'){IF}"), UNPROVEN),
    "or is taken out at times": (
        with_options("options[:namespace] = 'a'\n«→options.delete(:namespace) if ENV['X']»"),
        UNPROVEN,
    ),
    "all options get a condition": (stored(f"{{url: 'redis://jobs'}}{IF}"), UNPROVEN),
    "that is only for the size": (stored(f"{{size: 5}}{IF}"), ""),
    "a database gets one": (stored(f"{{db: (1{IF})}}"), UNPROVEN),
    "but is the default": (with_options(f"options[:db] = 0{IF}"), ""),
    "an address may be this machine's": (
        stored("{url: «'redis://jobs'→ENV['X'] ? 'redis://jobs' : 'redis://localhost'»}"),
        UNPROVEN,
    ),
    "a variable is used only if it is set": (
        stored("{url: ENV['JOBS_URL']}«→ if ENV['JOBS_URL'].present?»"),
        "",
    ),
    "only senders may lose the namespace": (
        stored("{namespace: 'a'}") + f"Sidekiq.configure_client {{ |c| c.redis = {{namespace: 'a'}}{IF} }}",
        UNPROVEN,
    ),
    "either of two variables will do": (
        with_options("options[:namespace] = 'a'«→ if ENV['X'] || ENV['Y']»"),
        UNPROVEN,
    ),
    "one of those is another": (
        with_options("options[:namespace] = 'a' if ENV['X'] || ENV['«Y→Z»']"),
        UNPROVEN,
    ),
    "or they change places": (with_options("options[:namespace] = 'a' if ENV['«X→Y»'] || ENV['«Y→X»']"), ""),
    "each branch sets it": (
        with_options("«→if ENV['X']\noptions[:db] = 1\noptions[:size] = 9\nelse»\noptions[:db] = 1\n«→end»"),
        "",
    ),
    "a namespace in a `tap` gets a condition": (
        stored(f"{{}}.tap {{ |o| o[:namespace] = 'a'{IF} }}"),
        UNPROVEN,
    ),
    "or moves there": (stored("«{namespace: 'a'}→{}.tap { |o| o[:namespace] = 'a' }»"), ""),
    "a guard may leave the block": (stored("{db: 1}").replace("|c|", "|c| «→next if ENV['X'];»"), UNPROVEN),
    "an initializer asks a gem": (
        sidekiq(PERFORM)
        + "--- config/initializers/jobs.rb\nSidekiq.configure_server { |c| c.redis = {db: 1}«→ if hosted?» }",
        UNPROVEN,
    ),
    "developers get another database": (
        stored("{db: 1}") + "«→Sidekiq.configure_client { |c| c.redis = {db: 2} } if Rails.env.development?»",
        "",
    ),
    "or an address of their own": (stored("{url: ENV['JOBS_URL']«→ || 'redis://localhost'»}"), ""),
    "many other options get conditions": (with_options(f"options[:db] = 1\n«→{MANY}»"), ""),
    "or either of two among many will do": (
        with_options(f"options[:db] = 1«→ if ENV['X'] || ENV['Y']»\n{MANY}"),
        UNPROVEN,
    ),
    "or one among many does": (with_options(f"options[:db] = 1{IF}\n{MANY}"), UNPROVEN),
    "a variable is used only with another": (stored(f"{{url: ENV['JOBS_URL']}}{IF}"), UNPROVEN),
    "the default queue may be another": (queued("«:default→ENV['X'] ? :a : :default»"), ""),
    "a queue gets a condition": (sidekiq(f"sidekiq_options queue: :a{IF}\n{PERFORM}"), UNPROVEN),
    "or loses that": (sidekiq(f"sidekiq_options queue: :a{NO_LONGER}\n{PERFORM}"), UNPROVEN),
    "and the default is not read": (
        sidekiq(f"sidekiq_options queue: :a{NO_LONGER}\n{PERFORM}") + BOTH,
        QUEUE,
    ),
    "workers read it and the default": (
        sidekiq(f"sidekiq_options queue: :a{IF}\n{PERFORM}") + BOTH.replace("b]", "default]"),
        "",
    ),
    "a second queue overrules it always": (
        sidekiq(f"sidekiq_options queue: :a\nsidekiq_options queue: :b{NO_LONGER}\n{PERFORM}"),
        f"{QUEUE} {UNPROVEN}",
    ),
    "a queue may be another": (queued("«:a→ENV['X'] ? :a : :b»"), UNPROVEN),
    "which workers read too": (queued("«:a→ENV['X'] ? :a : :b»") + BOTH, ""),
    "an Active Job's gets a condition": (queued_as(f":a{IF}"), UNPROVEN),
    "a prefix gets one": (configuring(f"{SIDEKIQ}{PREFIX}'a'{IF}"), UNPROVEN),
    "or may be nil": (configuring(f"{SIDEKIQ}{PREFIX}«'a'→ENV['X'] ? 'a' : nil»"), UNPROVEN),
    "or is there always": (configuring(f"{SIDEKIQ}{PREFIX}'a'{NO_LONGER}"), UNPROVEN),
    "a class's prefix gets one": (
        active_job(f"self.queue_name_prefix = 'a'{IF}\n{PERFORM}", more=ON_SIDEKIQ),
        UNPROVEN,
    ),
    "a later file overrules it always": (
        configuring(f"{SIDEKIQ}{PREFIX}'a'\n--- config/environments/production.rb\n{PREFIX}'b'{NO_LONGER}"),
        f"{QUEUE} {UNPROVEN}",
    ),
    "the adapter gets a condition": (configuring(f"{ADAPTER}:sidekiq{IF}"), UNPROVEN),
    "ERB may leave a queue unread": (listing(f"{ERB_IF}  - a{ERB_END}"), UNPROVEN),
    "or only outside production": (listing(f"«→<% if Rails.env.production? %>»\n  - a{ERB_END}"), ""),
    "or just there": (listing(f"«→<% unless Rails.env.production? %>»\n  - a{ERB_END}"), UNPROVEN),
    "or leaves an unused one unread": (listing(f"  - a\n{ERB_IF}  - b{ERB_END}"), ""),
    "it is read always now": (listing("«<% if ENV['X'] %>→»\n  - a\n«<% end %>→»"), ""),
    "its test changes": (listing("<% «if→unless» ENV['X'] %>\n  - a\n<% end %>"), UNPROVEN),
    "ERB chooses the queue that is read": (listing("  - «a→<%= ENV['X'] ? 'a' : 'b' %>»"), UNPROVEN),
    "branches have a list each": (
        queued(":a")
        + "--- config/sidekiq.yml\n<% if ENV['X'] %>\n:queues: [a]\n"
        + "<% else %>\n:queues: [«a, →»b]\n<% end %>",
        UNPROVEN,
    ),
    "a loop writes the list": (
        listing("«  - a→<% %w[a b].each do |name| %>\n  - <%= name %>\n<% end %>»"),
        "",
    ),
    "ERB that does not parse leaves it as it is": (listing("«→<% if ( %>»\n  - a"), ""),
    "Solid Queue may leave a queue unread": (solid(f"{ERB_IF}    - queues: a{ERB_END}"), UNPROVEN),
    "or may read it twice": (
        solid("    - queues: a\n«→<% if ENV['X'] %>\n    - queues: '*'\n<% end %>»"),
        "",
    ),
    "Ruby may leave a queue unread": (
        queued(":a", "Sidekiq.configure_server { |c| c.queues = «%w[a]→ENV['X'] ? %w[a] : %w[b]» }"),
        UNPROVEN,
    ),
    "a file's namespace changes": (in_yaml("  namespace: «a→b»"), UNPROVEN),
    "or gets a condition": (in_yaml(f"{ERB_IF}  namespace: a{ERB_END}"), UNPROVEN),
    "or its database does": (in_yaml("  db: «1→<%= ENV['X'] ? 1 : 2 %>»", LOADED), UNPROVEN),
    "its timeout does": (in_yaml(f"  db: 1\n{ERB_IF}  timeout: 5{ERB_END}"), ""),
    "the tests' database changes": (in_yaml("  db: 1\ntest:\n  db: «2→3»"), ""),
    "its address moves there": (
        in_yaml(
            "  url: <%= ENV['JOBS_URL'] %>", "«{url: ENV['JOBS_URL']}→Rails.application.config_for(:redis)»"
        ),
        "",
    ),
    "one key is taken from it": (
        in_yaml("  url: redis://«a→b»", "{url: Rails.application.config_for(:redis)[:url]}"),
        UNPROVEN,
    ),
    "a file that Sidekiq is not given changes": (in_yaml("  db: «1→2»", "{size: 5}"), ""),
}


def helper(body, parameters="name"):
    return f"module Lanes\ndef self.of({parameters})\n{body}\nend\nend\n"


def scheduled_in(queue):
    return (
        sidekiq(PERFORM)
        + f"--- config/schedule.yml\na:\n  cron: x\n  class: PackJob\n  args: [1]\n  queue: {queue}"
    )


LOW, SHOP = "Lanes.of(:low)", "«shop→store»"
MACRO = "def self.lane(name) = {}\nlane {}\n" + PERFORM
BUILT = {
    "a helper's prefix changes": (queued(LOW, helper(f'"{SHOP}_#{{name}}"')), QUEUE),
    "or it joins another": (queued(LOW, helper(f"['{SHOP}', name].join('_')")), QUEUE),
    "or formats another": (queued(LOW, helper(f"format('{SHOP}_%s', name)")), QUEUE),
    "or with `%`": (queued(LOW, helper(f"'{SHOP}_%s' % name")), QUEUE),
    "or changes its case": (queued(LOW, helper(f'"{SHOP}_#{{name}}".downcase')), QUEUE),
    "it builds the same name otherwise": (
        queued(LOW, helper("«\"shop_#{name}\"→['shop', name].join('_')»")),
        "",
    ),
    "its prefix is another variable": (queued(LOW, helper("\"#{ENV['«APP→SITE»']}_#{name}\"")), QUEUE),
    "or has another default": (queued(LOW, helper(f"\"#{{ENV.fetch('APP', '{SHOP}')}}_#{{name}}\"")), QUEUE),
    "or is joined if it is set": (queued(LOW, helper("[ENV['«APP→SITE»'], name].compact.join('_')")), QUEUE),
    "or is a flag of the configuration": (
        queued(LOW, helper('"#{Rails.configuration.x.lane}_#{name}"'))
        + f"--- config/application.rb\nconfig.x.lane = '{SHOP}'",
        QUEUE,
    ),
    "it is renamed": (queued(LOW, helper("\"#{ENV['APP']}_#{name}\"")).replace(".of", ".«of→named»"), ""),
    "or its parameter is": (queued(LOW, helper("\"#{ENV['APP']}_#{«name→lane»}\"", "«name→lane»")), ""),
    "its variable gets a name": (
        queued(LOW, helper("«→app = ENV['APP']»\n\"#{«ENV['APP']→app»}_#{name}\"")),
        "",
    ),
    "it is new": (queued(f"«\"#{{ENV['APP']}}_low\"→{LOW}»", helper("\"#{ENV['APP']}_#{name}\"")), ""),
    "it gives another variable": (queued(LOW, helper("ENV.fetch('«LANE→QUEUE»', name)")), QUEUE),
    "or what a gem makes of another prefix": (queued(LOW, helper(f"Naming.call('{SHOP}', name)")), QUEUE),
    "a text gets another variable": (queued("\"#{ENV['«APP→SITE»']}_low\""), QUEUE),
    "or reads it otherwise": (queued("\"#{ENV«['APP']→.fetch('APP')»}_low\""), ""),
    "a sum does": (queued("ENV['«APP→SITE»'] + '_low'"), QUEUE),
    "a constant has it": (queued('"#{APP}_low"', f"APP = ENV.fetch('APP', '{SHOP}')"), QUEUE),
    "a call's gets another prefix": (sent_to(f'"{SHOP}_#{{box.lane}}"'), QUEUE),
    "or another variable": (sent_to("\"#{ENV['«APP→SITE»']}_#{box.lane}\""), QUEUE),
    "or another helper's": (sent_to("Lanes.of(box.lane)", helper(f"['{SHOP}', name].join('_')")), QUEUE),
    "or other data": (sent_to('"shop_#{box.«lane→size»}"'), ""),
    "a schedule's gets another": (scheduled_in("<%= ENV['«APP→SITE»'] %>_low"), QUEUE),
    "or other spaces": (scheduled_in("<%=« →»ENV['APP'] %>_low"), ""),
    "a method that is not understood gets another prefix": (
        active_job(f"queue_as {{ lane }}\ndef lane = arguments.first.lane.dup.prepend('{SHOP}_')\n{PERFORM}"),
        QUEUE,
    ),
    "or only asks other data": (
        active_job(f"queue_as {{ lane }}\ndef lane = arguments.first.«lane→size»\n{PERFORM}"),
        "",
    ),
    "a variable's block gives another": (queued(f"ENV.fetch('LANE') {{ '{SHOP}' }}"), QUEUE),
    "an attribute has the prefix": (
        queued(
            LOW,
            helper('"#{prefix}_#{name}"') + f"module Lanes; mattr_accessor :prefix, default: '{SHOP}'; end",
        ),
        QUEUE,
    ),
    "which the app overrules": (
        queued(
            LOW,
            helper('"#{prefix}_#{name}"') + f"module Lanes; mattr_accessor :prefix, default: '{SHOP}'; end",
        )
        + "\nLanes.prefix = 'jobs'",
        "",
    ),
    "a method outside any class has it": (
        queued("lane(:low)", f'def lane(name) = "{SHOP}_#{{name}}"'),
        QUEUE,
    ),
    "or a lambda": (queued("LANE.call(:low)", f'LANE = ->(name) {{ "{SHOP}_#{{name}}" }}'), QUEUE),
    "or a macro of the app's": (
        sidekiq(MACRO.format(f'sidekiq_options(queue: "{SHOP}_#{{name}}")', ":low")),
        QUEUE,
    ),
    "or one of an Active Job's": (active_job(MACRO.format(f'queue_as("{SHOP}_#{{name}}")', ":low")), QUEUE),
    "the macro is given another name": (
        sidekiq(MACRO.format("sidekiq_options(queue: name)", "«:a→:b»")),
        QUEUE,
    ),
    "or only other retries": (sidekiq(MACRO.format("sidekiq_options(queue: name, retry: «7→9»)", ":a")), ""),
    "a job's own `queue_name` has it": (
        active_job(f'def queue_name = "{SHOP}_#{{super}}"\n{PERFORM}'),
        QUEUE,
    ),
    "or only logs": (active_job(f"«→def queue_name\nlogger.info('queued')\nsuper\nend»\n{PERFORM}"), ""),
    "middleware gives it": (
        sidekiq(
            PERFORM,
            more=f"class Lane; def call(_, job, queue, pool)\n"
            f"job['queue'] = \"{SHOP}_#{{queue}}\"\nyield\nend; end",
        ),
        UNPROVEN,
    ),
    "a default that refers to itself has it": (
        queued('"#{Lanes.of(1)}_low"', helper(f"ENV.fetch('{SHOP}') {{ of(name) }}")),
        QUEUE,
    ),
    "a password is another variable": (stored("{url: \"redis://:#{ENV['«A→B»']}@#{ENV['HOST']}\"}"), ""),
    "a block's gets another variable": (queued_as("{ \"#{ENV['«APP→SITE»']}_low\" }"), QUEUE),
    "Active Job's prefix does": (configuring(f"{SIDEKIQ}{PREFIX}\"#{{ENV['«APP→SITE»']}}_jobs\""), QUEUE),
    "a namespace's helper does": (
        stored("{namespace: Lanes.of(:jobs)}", helper("\"#{ENV['«APP→SITE»']}:#{name}\"")),
        UNPROVEN,
    ),
}


@pytest.mark.parametrize(("source", "expected"), cases(TABLES, CONDITIONS, BUILT))
def test_a_change(errors, source, expected):
    assert errors(source) == expected
