"""Whether the app still starts a worker."""

import pytest

PASSES, UNPROVEN, REMOVED = set(), {"UNPROVEN"}, {"JOB_REMOVED"}
MAKE = "new Worker('mail', (job) => job.data.id);"
WORKER = f"import {{ Worker }} from 'bullmq'; export type Data = 1; export const worker = {MAKE}"
STARTER = f"import {{ Worker }} from 'bullmq'; export function start() {{ {MAKE} }} export const other = 1;"
SENDER = "import { Queue } from 'bullmq'; export const add = () => new Queue('mail').add('a', { id: 1 });"
FACTORY = "import { Worker } from 'bullmq'; export const make = (name, run) => new Worker(name, run);"
PROCESSOR = """import { Processor } from "@nestjs/bullmq";
    @Processor("mail") export class Mail { process(job) { return job.data.id; } }"""


def started(main, worker=WORKER, **files):
    return {"src/main.ts": main, "src/mail.ts": worker, **files}


def nest(module, app="MailModule", main="NestFactory.create(AppModule);"):
    return started(
        f"import {{ AppModule }} from './app.module'; {main}",
        PROCESSOR,
        **{
            "src/mail.module.ts": f"""import {{ Mail }} from "./mail"; const all = [Mail];
                @Module({{ {module} }}) export class MailModule {{ constructor(mail: Mail) {{}} }}""",
            "src/app.module.ts": f"""import {{ MailModule }} from "./mail.module";
                @Module({{ imports: [{app}] }}) export class AppModule {{}}""",
        },
    )


def script(command):
    return {"package.json": f'{{"scripts": {{"jobs": "{command}"}}}}'}


CHANGES = {
    "the import goes": (started("«import './mail';¦»"), UNPROVEN),
    "only a type is left": (
        started("import { worker, Data } from './mail'; «worker.on();¦» let a: Data;"),
        UNPROVEN,
    ),
    "it becomes dynamic": (started("«import './mail';¦await import('./mail.js');»"), PASSES),
    "a list of workers goes": (
        started("«import './all';¦»", **{"src/all/index.ts": "import '../mail';"}),
        UNPROVEN,
    ),
    "it moves into a list": (
        started("import './«mail¦all»';", **{"src/all.ts": "«¦export * from './mail';»"}),
        PASSES,
    ),
    "it gets its own command": (started("«import './mail';¦»") | script("node «a.js¦dist/mail.js»"), PASSES),
    "or its own image": (
        started("«import './mail';¦»", Dockerfile='«¦CMD ["node", "dist/mail.js"]»'),
        PASSES,
    ),
    "a command's file drops it": (
        started("", **{"src/jobs/run.ts": "«import '../mail';¦»"}) | script("tsx src/jobs/run.ts"),
        UNPROVEN,
    ),
    "the only program drops it": ({"run.js": "«require('./mail');¦»", "mail.ts": WORKER}, UNPROVEN),
    "nothing ever imported it": (started("«¦console.log(1);»"), PASSES),
    "its start is not called": (
        started("import { start, other } from './mail'; other; «start();¦»", STARTER),
        UNPROVEN,
    ),
    "its start has another name": (
        started("import { start «¦as go» } from './mail'; «start¦go»();", STARTER),
        PASSES,
    ),
    "its start goes into a hook": (
        started(
            "import { start } from './mail'; «start()¦class A { onReady() { start() } } use(A)»", STARTER
        ),
        PASSES,
    ),
    "a method is not called": (
        started("import { start } from './mail'; class A { go() { start() } } new A()«.go()¦»", STARTER),
        UNPROVEN,
    ),
    "in CommonJS": (
        {
            "index.js": "const { start } = require('./mail'); «start();¦»",
            "mail.js": f"const {{ Worker }} = require('bullmq'); function start() {{ {MAKE} }}"
            "module.exports = { start };",
        },
        UNPROVEN,
    ),
    "a factory serves another": (
        started(
            "import { make } from './make'; make('sms', () => 1); «import './mail';¦»",
            "import { make } from './make'; make('mail', (job) => job.data.id);",
            **{"src/make.ts": FACTORY},
        ),
        UNPROVEN,
    ),
    "a factory has the handler": (
        started(
            "import { make } from './make'; make('sms'); «import './mail';¦»",
            "import { make } from './make'; make('mail');",
            **{"src/make.ts": FACTORY.replace("(name, run) =>", "(name, run = (job) => job.data.id) =>")},
        ),
        UNPROVEN,
    ),
    "a file by itself never starts it": (
        started("", STARTER.replace("export f", "f") + "«start();¦»"),
        REMOVED,
    ),
    "its handler moves to a process": (
        started(
            "import './mail';",
            WORKER.replace("(job) => job.data.id", "«(job) => job.data.id¦`${__dirname}/run.js`»"),
            **{"src/run.ts": "export default (job) => job.data.id;"},
        ),
        PASSES,
    ),
    "nest: only exported and injected": (nest("providers: [«Mail¦»], exports: [Mail]"), UNPROVEN),
    "nest: listed in another way": (nest("providers: «[Mail]¦[{ provide: 'a', useClass: Mail }]»"), PASSES),
    "nest: listed by a constant": (nest("providers: «[Mail]¦[...all]»"), PASSES),
    "nest: that constant is dropped": (nest("providers: [«...all¦»]"), UNPROVEN),
    "nest: its module goes": (nest("providers: [Mail]", "«MailModule¦»"), UNPROVEN),
    "nest: with no start in sight": (nest("providers: [Mail]", "«MailModule¦»", main=""), UNPROVEN),
}


@pytest.mark.parametrize(("files", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(errors, files, expected):
    assert errors(files | {"src/sender.ts": SENDER}) == expected
