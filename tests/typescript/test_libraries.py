"""What Prisma's schema, Kysely's types and the versions in package.json say of a job."""

import pytest

PASSES, REJECTED, UNPROVEN = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}
SCHEMA = """generator client {
  provider = "prisma-client-js"
  %s
}
enum Role {
  USER @map("user") // The usual one.
  %s
}
model User {
  id    Int     @id @default(autoincrement())
  role  Role
  posts Post[]
  %s
}
model Post {
  id     Int  @id
  userId Int
  user   User @relation(fields: [userId], references: [id])
  %s
}
"""
RETYPED = "email «String¦Int»"


def job(type, imports, reads="job.data", sender=""):
    sender = sender or f"export const add = (data: {type}) => queue.add('a', data);"
    return f"""import {{ Queue, Worker }} from "bullmq"; import {{ send }} from "library"; {imports}
        const queue = new Queue("mail");
        new Worker<{type}>("mail", (job) => send({reads})); {sender}"""


def prisma(type="User", user="", post="", role="", **parts):
    imports = """import { Prisma, PrismaClient, Role, User } from "@prisma/client";
        const db = new PrismaClient().$extends({ result: { post: { slug: { compute: () => "a" } } } });
        const load = () => db.user.findFirstOrThrow({ select: { email: true, posts: true } });"""
    return {"prisma/schema.prisma": SCHEMA % ("", role, user, post), "app.ts": job(type, imports, **parts)}


def posted(level="1", version="1"):
    """A key is gained in data that is sent on, with options that lie too deep to be spelled out."""
    code = f"""import {{ PrismaClient }} from "@prisma/client"; import {{ Queue, Worker }} from "bullmq";
        const db = new PrismaClient({{ level: {level} }}); type Data = {{ id: 1«¦; to: string» }};
        new Worker<Data>("mail", async ({{ data }}) => {{
          const user = await db.user.findFirstOrThrow(), version = async () => {version};
          const options = {{ a: {{ role: user.role, version: await version() }} }};
          fetch("a", {{ options, body: JSON.stringify(data) }}) }});
        export const add = (data: Data) => new Queue("mail").add("a", data);"""
    return {"prisma/schema.prisma": SCHEMA % ("", "", "", ""), "app.ts": code}


def generated(specifier, **files):
    schema = SCHEMA % ('output = "../src/generated"', "", RETYPED, "")
    code = job("User", f'import type {{ User }} from "{specifier}";')
    return {"db/prisma/schema.prisma": schema, "db/src/app.ts": code, **files}


def kysely(type, columns, **parts):
    imports = f"""import {{ ColumnType, Generated, Insertable, Kysely, Selectable, Updateable }}
          from "kysely";
        interface Users {{ id: Generated<number>; {columns} }}"""
    return {"app.ts": job(type, imports, **parts)}


def zod(schema, version="«^3.25.0¦^4.1.0»", library="zod", **files):
    code = f"""import {{ Queue, Worker }} from "bullmq"; import {{ z }} from "{library}";
        const Data = z.object({{ {schema} }});
        new Worker("mail", (job) => Data.parse(job.data));
        export const add = (data: any) => new Queue("mail").add("a", data);"""
    return {"package.json": f'{{"dependencies": {{"zod": "{version}"}}}}', "app.ts": code, **files}


def validator(library, version, imports, schema, call):
    code = f"""import {{ Queue, Worker }} from "bullmq"; import {imports} from "{library}"; {schema};
        new Worker("mail", (job) => {call}); new Queue("mail").add("a", {{ id: 1 }});"""
    manifest = f'{{"dependencies": {{"{library}": "{version}", "unrelated": "^«1¦2».0.0"}}}}'
    return {"package.json": manifest, "app.ts": code}


def client(making, user="email String", reads="job.data"):
    imports = f"""import {{ Prisma, PrismaClient }} from "@prisma/client"; {making};
        const load = () => db.user.findFirstOrThrow();"""
    code = job(LOADED, imports, reads, "queue.add('a', await load());")
    return {"prisma/schema.prisma": SCHEMA % ("", "", user, ""), "app.ts": code}


def computing(compute, model="user", way="%s", **parts):
    extension = f"{{ result: {{ {model}: {{ label: {{ needs: {{ id: true }}, {compute} }} }} }} }}"
    return client(f"const db = new PrismaClient().$extends({way % extension})", **parts)


def extended(source="base.user", more="«¦, email: true»", way="model: { user: { %s } }", owner="db.user"):
    method = f"async brief() {{ return {source}.findFirstOrThrow({{ select: {{ id: true{more} }} }}) }}"
    code = f"""import {{ Prisma, PrismaClient }} from "@prisma/client";
        import {{ Queue, Worker }} from "bullmq";
        const base = new PrismaClient(), db = base.$extends({{ {way % method} }}).$extends({{}});
        new Worker("mail", (job) => fetch(job.data.user.id «¦+ job.data.user.email.trim()»));
        new Queue("mail").add("a", {{ user: await {owner}.brief() }});"""
    return {"prisma/schema.prisma": SCHEMA % ("", "", "email String", ""), "app.ts": code}


def shared(
    body, call="db.user.brief()", user="email String", post="", reads="«¦+ job.data.user.email.trim()»"
):
    code = f"""import {{ Prisma, PrismaClient }} from "@prisma/client";
        import {{ Queue, Worker }} from "bullmq";
        const db = new PrismaClient()
            .$extends({{ model: {{ $allModels: {{ {body}, other: () => «1¦2» }} }} }});
        new Worker("mail", (job) => fetch(job.data.user.id {reads}));
        const user = await {call}; new Queue("mail").add("a", {{ user }});"""
    return {"prisma/schema.prisma": SCHEMA % ("", "", user, post), "app.ts": code}


SELECTING = "async brief() { return this.findFirstOrThrow({ select: { id: true%s } }) }"
CAST = """async brief<T>(this: T, more?: any) {
    const table = Prisma.getExtensionContext(this) as any;
    return table.findFirstOrThrow({ select: { id: true%s }, ...more }) }"""
WHOLE, MORE = "async brief() { return { ...(await this.findFirstOrThrow()), at: 1 } }", "«¦, email: true»"
JOI = "Joi", "const Data = Joi.object({ id: Joi.number() })", "Data.validate(job.data)"
VALIBOT = "* as v", "const Data = v.object({ id: v.number() })", "v.parse(Data, job.data)"
AJV = "Ajv", "const fits = new Ajv().compile({ minProperties: %s })", "fits(job.data)"
COLUMN, OMIT = "compute: (user) => user.«id¦email»", "{ omit: { user: { «¦email: true» } } }"
WITH_POSTS, LOADED = "Prisma.UserGetPayload<{ include: { posts: true } }>", "Awaited<ReturnType<typeof load>>"
CHANGES = {
    "the client changes that finds the options of a request": (posted(level="«1¦2»"), PASSES),
    "those options change": (posted(version="«1¦2»"), UNPROVEN),
    "a column's type": (prisma(user=RETYPED), REJECTED),
    "a column that is not read": (prisma(user=RETYPED, reads="job.data.id"), PASSES),
    "a new column is read": (prisma(user="«¦to String»", reads="job.data.«id¦to»"), REJECTED),
    "a column may be null": (prisma(user="to String«¦?»"), REJECTED),
    "another model": (prisma(post=RETYPED), PASSES),
    "how it is stored": (prisma(user='to String «¦@map("t") @default("}") // a?\n @@index([to])»'), PASSES),
    "an ignored column": (prisma(user="«¦to String @ignore»"), PASSES),
    "an enum's member": (prisma("{ role: Role }", role="«¦ADMIN»"), REJECTED),
    "an included relation": (prisma(WITH_POSTS, post=RETYPED), REJECTED),
    "a query's result": (prisma(LOADED, user=RETYPED), REJECTED),
    "a column that the query leaves out": (prisma(LOADED, user="email String\n «¦to Int»"), PASSES),
    "a row that is sent": (
        prisma("{ email: string }", user=RETYPED, sender="queue.add('a', await load());"),
        REJECTED,
    ),
    "a computed field": (
        prisma("any", reads="«¦job.data.slug»", sender="queue.add('a', await db.post.findFirstOrThrow());"),
        PASSES,
    ),
    "it changes its type": (computing("compute() { return «1¦'a'» }"), REJECTED),
    "it takes another column": (computing(COLUMN), REJECTED),
    "for all models": (computing("compute: (row) => «row.id¦`${row.id}`»", "$allModels"), REJECTED),
    "in a defined extension": (computing(COLUMN, way="Prisma.defineExtension(%s)"), REJECTED),
    "in one that is a function": (
        computing(COLUMN, way="Prisma.defineExtension((client) => client.$extends(%s))"),
        REJECTED,
    ),
    "a library computes it": (computing("compute: (user) => send.«a¦b»(user)"), UNPROVEN),
    "it keeps its type": (computing("compute: (user) => user.id + «1¦2»"), PASSES),
    "it is not read": (computing(COLUMN, reads="job.data.id"), PASSES),
    "it is another model's": (computing("compute: () => «1¦'a'»", "post"), PASSES),
    "a model's method selects a new column": (extended(), REJECTED),
    "through its context": (extended("Prisma.getExtensionContext(this)"), REJECTED),
    "a client's method does": (extended(way="client: { %s }", owner="db"), REJECTED),
    "the method had selected it": (extended(more=", email: true"), PASSES),
    "a method for all models selects it": (shared(SELECTING % MORE), REJECTED),
    "that had selected it": (shared(SELECTING % ", email: true"), PASSES),
    "that selects one that is not read": (shared(SELECTING % MORE, reads=""), PASSES),
    "that spreads a row with a new column": (shared(WHOLE, user="«¦email String»"), REJECTED),
    "that spreads one with an old column": (shared(WHOLE), PASSES),
    "that casts its context": (shared(CAST % MORE), UNPROVEN),
    "its caller selects the column": (
        shared(CAST % "", f"db.user.brief({{ select: {{ id: true{MORE} }} }})"),
        UNPROVEN,
    ),
    "its caller takes a part": (shared(CAST % MORE, "(await db.user.brief()).author"), UNPROVEN),
    "its model gains the column": (shared(CAST % "", user="«¦email String»"), UNPROVEN),
    "it is for other rows": (shared(CAST % "", "db.user.brief({ where: { id: «1¦2» } })", reads=""), PASSES),
    "another model gains one": (shared(CAST % "", post="«¦to Int»", reads=""), PASSES),
    "the client omits a column": (client(f"const db = new PrismaClient({OMIT})"), REJECTED),
    "by a constant": (client(f"const all = {OMIT}, db: PrismaClient = new PrismaClient(all)"), REJECTED),
    "in a subclass": (
        client(f"class Db extends PrismaClient {{ constructor() {{ super({OMIT}) }} }} const db = new Db()"),
        REJECTED,
    ),
    "one that is not read": (client(f"const db = new PrismaClient({OMIT})", reads="job.data.id"), PASSES),
    "it says not to": (client(f"const db = new PrismaClient({OMIT.replace('true', 'false')})"), PASSES),
    "an input needs a column": (prisma("Prisma.UserCreateInput", user="«¦to String»"), REJECTED),
    "an input has a default": (prisma("Prisma.UserCreateInput", user="«¦to Int @default(1)»"), PASSES),
    "an input for a row": (prisma("«User¦Prisma.UserUncheckedCreateInput»", reads="job.data.role"), PASSES),
    "a filter's column": (prisma("Prisma.UserWhereInput", user=RETYPED), UNPROVEN),
    "a type that is not modelled": (prisma("Prisma.«User¦Post»FindManyArgs"), UNPROVEN),
    "its model changes": (prisma("Prisma.UserFindManyArgs", user=RETYPED), UNPROVEN),
    "another than its model does": (prisma("Prisma.UserFindManyArgs", post=RETYPED), PASSES),
    "an enum that zod takes": (
        prisma(role="«ADMIN¦»")
        | {"app.ts": 'import { Role } from "@prisma/client";' + zod("role: z.enum(Role)")["app.ts"]},
        REJECTED,
    ),
    "a schema in several files": (
        prisma()
        | {
            "prisma/schema.prisma": 'generator a { provider = "prisma-client" }',
            "prisma/models/user.prisma": "model User {\r\n id «Int¦String»\r\n}",
        },
        REJECTED,
    ),
    "a typed Json column": (
        prisma(user="/// [Meta]\n meta Json")
        | {"json.ts": "export {}; declare global { namespace PrismaJson { type Meta = «1¦2» } }"},
        REJECTED,
    ),
    "the generator's output": (generated("./generated/client.js"), REJECTED),
    "an output that is there": (
        generated("./generated", **{"db/src/generated/index.d.ts": "export type User = {}"}),
        REJECTED,
    ),
    "an output behind a package": (
        generated(
            "@shop/db",
            **{
                "db/package.json": '{"name": "@shop/db"}',
                "db/src/index.ts": 'export * from "library"; export * from "./generated/client";',
            },
        ),
        REJECTED,
    ),
    "kysely: a column's type": (kysely("Selectable<Users>", "to: ColumnType<«string¦number»>"), REJECTED),
    "kysely: how it is written": (kysely("Selectable<Users>", "to: ColumnType<1, «1¦2», never>"), PASSES),
    "kysely: an unread column": (kysely("Selectable<Users>", "«¦to: string»", reads="job.data.id"), PASSES),
    "kysely: an insertion needs it": (kysely("Insertable<Users>", "«¦to: string»"), REJECTED),
    "kysely: it may do without": (kysely("Insertable<Users>", "«¦a: 1 | null; b: Generated<1>»"), PASSES),
    "kysely: an update": (kysely("Updateable<Users>", "«¦to: string»"), PASSES),
    "kysely: its other types": (kysely("{ db: Kysely<«1¦2»> }", ""), UNPROVEN),
    "zod: a format": (zod("id: z.string().uuid()"), UNPROVEN),
    "zod: a default that is optional": (zod("n: z.number().default(1).optional()"), UNPROVEN),
    "zod: the same in both": (zod("to: z.string().email().min(1), n: z.number().default(1)"), PASSES),
    "zod: a minor version": (zod("id: z.string().uuid()", "^3.«24¦25».0"), PASSES),
    "zod: the import says which": (zod("id: z.string().uuid()", library="zod/v3"), PASSES),
    "zod: another import": (zod("id: z.string().uuid()", "3.25.0", "zod«¦/v4»"), UNPROVEN),
    "zod: a format comes": (zod("n: z.number(), «¦id: z.string().uuid().optional()»", "4.1.0"), PASSES),
    "joi: a major version": (validator("joi", "^«17¦18».0.0", *JOI), UNPROVEN),
    "joi: a minor version": (validator("joi", "^17.«1¦2».0", *JOI), PASSES),
    "valibot: a minor version below 1": (validator("valibot", "^0.«30¦31».0", *VALIBOT), UNPROVEN),
    "valibot: a patch": (validator("valibot", "~0.30.«0¦1»", *VALIBOT), PASSES),
    "ajv: a major version": (validator("ajv", "«6¦8»", AJV[0], AJV[1] % 1, AJV[2]), UNPROVEN),
    "ajv: another schema": (validator("ajv", "8", AJV[0], AJV[1] % "«1¦2»", AJV[2]), UNPROVEN),
    "a class's decorators": (
        validator(
            "class-validator",
            "^0.«13¦14».0",
            "{ IsUrl }",
            "import { plainToInstance } from 'class-transformer'; class Data { @IsUrl() id: string }",
            "plainToInstance(Data, job.data)",
        ),
        UNPROVEN,
    ),
    "a library in a refinement": (
        validator(
            "validator",
            "«12¦13»",
            "isUrl",
            "import { z } from 'zod'; const Data = z.object({ id: z.any().refine(isUrl) })",
            "Data.parse(job.data)",
        ),
        UNPROVEN,
    ),
    "zod: a catalog": (
        zod("id: z.string().uuid()", "catalog:", **{"pnpm-workspace.yaml": "catalog:\n  zod: ^«3¦4».1.0"}),
        UNPROVEN,
    ),
}


@pytest.mark.parametrize(("files", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(errors, files, expected):
    found = errors(files)
    assert expected <= found if expected else not found
