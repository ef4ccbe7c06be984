"""A value that keeps its key and its type, and comes to mean something else."""

import pytest

PASSES, REJECTED, UNPROVEN = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}


def source(work, value, options="{}", type="string"):
    """The work is in a service that gets only a plain value."""
    return {
        "app.ts": f"""import {{ Queue, Worker }} from "bullmq";
        import {{ Account, ObjectId, User, dayjs, db, eq, parse, send, sql, users }} from "library";
        import {{ DateTime, Repository, format as show, join, readFile }} from "library";
        const queue = new Queue("mail"), LAYOUTS = {{ day: "dd.MM.yyyy" }}, SUBJECTS = {{ «hi¦hello»: 1 }};
        class Service {{
          constructor(private people: Repository<User>, private accounts: Repository<Account>) {{}}
          async run(value: {type}) {{ await this.step({{ value }}) }}
          async step({{ value }}: {{ value: {type} }}) {{ {work} }}
        }}
        const service = new Service(db.a, db.b);
        new Worker<{{ userId: {type} }}>("mail", (job) => service.run(job.data.userId));
        export const add = (user: any, id: string, at: Date) =>
          queue.add("a", {{ userId: {value} }}, {options});"""
    }


QUERIES = {
    "Prisma": "db.user.findUnique({ where: { FIELD: value } })",
    "a condition in a variable": "const where = { FIELD: { in: [value] } }; db.user.findMany({ where })",
    "a compound key": "db.user.update({ where: { org_FIELD: { org: 1, FIELD: value } }, data: {} })",
    "TypeORM": "this.people.findOneBy({ FIELD: value })",
    "its manager": "db.manager.findOne(User, { where: { FIELD: value } })",
    "its builder": "this.people.createQueryBuilder('u').where('u.FIELD = :value', { value })",
    "Mongoose": "User.findOne({ FIELD: value.trim() })",
    "MongoDB": "db.collection('users').deleteOne({ FIELD: new ObjectId(value) })",
    "Drizzle": "db.select().from(users).where(eq(users.FIELD, value))",
    "its callback": "db.query.users.findFirst({ where: (row) => eq(row.FIELD, value) })",
    "Kysely": "db.selectFrom('orgs').innerJoin('users as u', 'a', 'b').where('u.FIELD', '=', value)",
    "Knex": "db('users').where('FIELD', value).first()",
    "SQL": "db.query('select * from orgs o join users u on a = b where c = $1 and u.FIELD = $2', [1, value])",
    "SQL with question marks": "db.query('update users set a = ? where FIELD = ?', [1, value])",
    "SQL in a template": 'sql`select * from "Users" where FIELD = ${value}`',
}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_a_row_is_found_by_another_field(errors, query):
    by_id, by_email = (query.replace("FIELD", field) for field in ("id", "email"))
    assert errors(source(f"«User.findById(value)¦{by_email}»", "id")) == UNPROVEN
    assert not errors(source(f"«User.findById(value)¦{by_id}»", "id"))


FIND = "db.user.findFirst({ where: { id: value } })"
ROWS = {
    "another model": ("this.«people¦accounts».findOneBy({ id: value })", "user.«id¦accountId»", UNPROVEN),
    "a model's new name": ("this.«people¦accounts».findOneBy({ id: value })", "user.id", PASSES),
    "a field in place of the query": (f"send(«{FIND}¦value»)", "user.«id¦email»", UNPROVEN),
    "a library's finder": ("db.getUserBy«Id¦Email»(value)", "id", UNPROVEN),
    "another finder": ("db.«getUserById¦users.findByPk»(value)", "id", PASSES),
    "a first query": (f"send(«value¦{FIND}»)", "«user.userId¦user.id»", PASSES),
    "a further query": (f"{FIND}; «¦db.post.findMany({{ where: {{ authorId: value }} }})»", "id", PASSES),
    "either field": (
        "db.user.findFirst({ where: «{ id: value }¦{ OR: [{ id: value }, { email: value }] }» })",
        "id",
        PASSES,
    ),
    "another column is written": (
        "db.user.update({ where: { id: 1 }, data: { «a¦b»: value } })",
        "id",
        PASSES,
    ),
}


@pytest.mark.parametrize(("work", "value", "expected"), ROWS.values(), ids=ROWS)
def test_rows(errors, work, value, expected):
    assert errors(source(work, value)) == expected


FORMS = {
    "a layout": ("show(at, 'dd.MM.yyyy')", "parse(value, LAYOUTS.day, new Date())", "string"),
    "Day.js": ("dayjs(at).format('DD/MM/YYYY')", "dayjs(value, 'DD/MM/YYYY')", "string"),
    "Unix time": ("dayjs(at).unix()", "DateTime.fromSeconds(value)", "number"),
    "a unit": ("Math.round(user.total * 100)", "value / 100", "number"),
    "a prefix": ("`user:${id}`", "value.replace('user:', '')", "string"),
    "two parts": ("user.org + '/' + id", "value.split('/')[1]", "string"),
    "a date": ("at.toISOString().slice(0, 10)", "new Date(`${value}T00:00Z`)", "string"),
    "a local date": ("at.toLocaleDateString()", "value.split('.')", "string"),
    "a URL": ("user.avatarUrl", "new URL(value).pathname", "string"),
    "base64": ("btoa(id)", "atob(value)", "string"),
}


@pytest.mark.parametrize(("given", "taken", "type"), FORMS.values(), ids=FORMS)
def test_both_sides_change_the_form_of_a_value(errors, given, taken, type):
    work = f"send(«value¦{taken}»)"
    assert errors(source(work, f"«user.value¦{given}»", type=type)) == UNPROVEN
    assert not errors(source(work, given, type=type))


@pytest.mark.parametrize("step", ["`uploads/${X}`", "join('/srv', X)", "db.sha256(X)", "db.render(X)"])
def test_a_step_moves_to_the_caller(errors, step):
    in_handler, in_caller = (step.replace("X", name) for name in ("value", "id"))
    assert errors(source(f"send(«{in_handler}¦value»)", f"«id¦{in_caller}»")) == UNPROVEN
    assert not errors(source(f"send(value«¦, {in_handler}»)", "«id¦user.key»"))


CHANGES = {
    "another layout": ("dayjs(value, '«DD.MM¦MM.DD»')", "id", UNPROVEN),
    "another library for a layout": (
        "«parse(value, LAYOUTS.day)¦dayjs(value, 'DD.MM.YYYY')»",
        "«show(at, LAYOUTS.day)¦dayjs(at).format('DD.MM.YYYY')»",
        PASSES,
    ),
    "a time is shown in another way": ("send(show(value, '«dd.MM¦MM.dd»'))", "id", PASSES),
    "a text is shortened": ("send(«value¦value.slice(0, 9)»)", "«id¦`#${id}`»", PASSES),
    "a part is logged": ("send(value); «¦console.log(value.slice(4))»", "«id¦`#${id}`»", PASSES),
    "a case is renamed": ("switch (value) { case '«hi¦hello»': send() }", "'«hi¦hello»'", UNPROVEN),
    "a case comes first": ("if (value === 'hi'«¦ || value === 'hello'») send()", "'hi'", PASSES),
    "a table's key is renamed": ("send(SUBJECTS[value])", "'«hi¦hello»'", UNPROVEN),
    "a list's item is": ("if (['«hi¦hello»'].includes(value)) send()", "'«hi¦hello»'", UNPROVEN),
    "a map's key is": ("send(new Map([['«hi¦hello»', 1]]).get(value))", "'«hi¦hello»'", UNPROVEN),
    "a list gains an item first": ("if (['hi'«¦, 'hello'»].includes(value)) send()", "'hi'", PASSES),
    "a template is renamed": ("send({ template: value })", "'«hi¦hello»'", UNPROVEN),
    "its file is": ("readFile(join('templates', value + '.html'))", "'«hi¦hello»'", UNPROVEN),
    "another subject": ("send({ subject: value })", "'«hi¦hello»'", PASSES),
}


@pytest.mark.parametrize(("work", "value", "expected"), CHANGES.values(), ids=CHANGES)
def test_changes(errors, work, value, expected):
    assert errors(source(work, value)) == expected


def test_a_name_hides_no_coding(errors):
    files = source("send(«value¦atob(value)»)", "url")
    assert errors({"app.ts": files["app.ts"] + "const url = «db.link¦btoa(db.link)»"}) == UNPROVEN


def untyped(handler, value="row.value", options="{}"):
    return {
        "app.js": f"""import {{ Queue, Worker }} from "bullmq"; import {{ db, send }} from "library";
        const queue = new Queue("mail");
        new Worker("mail", async (job) => {{ const {{ value }} = job.data; {handler} }});
        export const add = (row) => queue.add("a", {{ value: {value} }}, {options});"""
    }


JOB_IDS = {
    "is taken apart": ("send(job.id.split('-')[1])", UNPROVEN),
    "finds a row": ("const id = job.id; db.order.findFirst({ where: { id } })", UNPROVEN),
    "is only a key": ("send({ key: job.id }); db.run.findFirst({ where: { jobId: job.id } })", PASSES),
}


@pytest.mark.parametrize(("work", "expected"), JOB_IDS.values(), ids=JOB_IDS)
def test_a_job_gets_an_id_that(errors, work, expected):
    handler = f"send(value); «¦{work}»"
    assert errors(untyped(handler, options="{ «¦jobId: `a-${row.id}`» }")) == expected
    assert not errors(untyped(handler, options="{ jobId: `a-${row.id}` }"))


NULLS = {
    "a method": ("send(value«¦?».trim())", REJECTED),
    "a list": ("send(«value¦(value ?? [])».map(String))", REJECTED),
    "only a default": ("const { value: it = '' } = job.data; send(it«¦?».trim())", REJECTED),
    "after a query": (
        "const it = await db.user.findById(job.data.id ?? 1); if (!it) return; send(value«¦?».trim())",
        REJECTED,
    ),
    "for another kind of job": ("if (job.data.kind?.startsWith('b')) send(value.trim())", PASSES),
    "it is filled in": ("job.data.value ??= ''; send(job.data.value.trim())", PASSES),
    "a variable is": ("let it = value; it = it || ''; send(it.trim())", PASSES),
    "a test for null": ("if (value === null) return; send(value.trim())", PASSES),
    "a chain": ("send(value?.trim())", PASSES),
    "a fallback": ("send((value || '').trim())", PASSES),
    "a test": ("if (value) send(value.trim())", PASSES),
    "an early return": ("if (!value) return; send(value.trim())", PASSES),
}


@pytest.mark.parametrize(("handler", "expected"), NULLS.values(), ids=NULLS)
@pytest.mark.parametrize("value", ["«row.value¦row.value || null»", "«row.value¦null»"])
def test_an_untyped_value_becomes_null(errors, handler, value, expected):
    assert errors(untyped(handler, value)) == expected


def test_a_null_in_place_of_an_object_that_may_be_missing(errors):
    assert not errors(untyped("send(value?.name)", "row.value«¦ ?? null»"))


def test_an_unknown_value_is_worked_on_as_another_sort(errors):
    assert errors(untyped("send(value.«trim()¦toFixed()»)")) == UNPROVEN
    assert not errors(untyped("send(value.«trim¦toUpperCase»())"))
    assert not errors(
        untyped("send(«value.trim()¦typeof value === 'number' ? value.toFixed() : value.trim()»)")
    )


@pytest.mark.parametrize(
    ("value", "expected"), [("user.«id¦email»", UNPROVEN), ("user.«id¦ownerId»", PASSES)]
)
def test_a_library_gets_another_field(errors, value, expected):
    assert errors(source("send(value)", value)) == expected
