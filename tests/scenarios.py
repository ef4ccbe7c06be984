"""Short ways to write contracts and to read reports."""

from jobcompat import compare

TEXT, INT, NUMBER, BOOL = ({"type": name} for name in ("string", "integer", "number", "boolean"))


def obj(*required, **properties):
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def shape(schema, **intent):
    return {"schema": schema, "intent": intent}


def avro(*fields, intent=None, **types):
    listed = [*fields, *({"name": name, "type": kind} for name, kind in types.items())]
    return {
        "format": "avro",
        "schema": {"type": "record", "name": "Job", "fields": listed},
        "intent": intent or {},
    }


def proto(body, before='syntax = "proto3";', **intent):
    return {
        "format": "protobuf",
        "schema": f"{before} message Job {{ {body} }}",
        "message": "Job",
        "intent": intent,
    }


def job(sent=None, *reads, **keys):
    """A contract. A bare JSON Schema stands for the shape with it."""
    shapes = [each if each is None or "schema" in each else {"schema": each} for each in (sent, *reads)]
    return {
        "name": "job",
        **({"input": shapes[0]} if sent else {}),
        **({"reads": shapes[1:]} if reads else {}),
        **keys,
    }


class Result:
    """The report on one job's change. Each side is a contract, or what `job` takes first."""

    def __init__(self, previous, next, **options):
        sides = (side if isinstance(side, list) or "name" in side else job(side) for side in (previous, next))
        self.report = compare(*sides, **options)
        self.verdict = self.report["verdict"]
        self.findings = [f for each in self.report["jobs"] for f in each["findings"]]
        self.pairs = {
            f"{p['writer']}>{p['reader']}": p for each in self.report["jobs"] for p in each["pairs"]
        }

    def outcomes(self):
        """Of queued jobs on new workers, and of new jobs on old workers."""
        return tuple(self.pairs.get(name, {}).get("outcome") for name in ("previous>next", "next>previous"))

    def found(self, severity="error"):
        return [(f["code"], f["path"]) for f in self.findings if f["severity"] == severity]

    def only(self, code):
        (finding,) = (f for f in self.findings if f["code"] == code)
        return finding


def reading(sent, *reads):
    """The change in which only the workers differ: from reading `sent` as it is, to `reads`."""
    return Result(job(sent), job(sent, *reads))
