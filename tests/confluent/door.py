"""Plain requests to /confluent, and short ways to write schemas."""

import json
from urllib.parse import quote


def record(name="Job", **fields):
    """A field is its type, or a tuple of that and its default."""
    entries = [
        {"name": field, "type": kind[0], "default": kind[1]}
        if isinstance(kind, tuple)
        else {"name": field, "type": kind}
        for field, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": entries}


def avro(schema, **more):
    return {"schema": json.dumps(schema), **more}


def jsonschema(schema, **more):
    return avro(schema, schemaType="JSON", **more)


def proto(text, syntax="proto3", **more):
    return {"schema": f'syntax = "{syntax}";\n{text}', "schemaType": "PROTOBUF", **more}


def reference(name, subject, version=1):
    return {"name": name, "subject": subject, "version": version}


class Door:
    """A path has `{}` where the subject goes."""

    def __init__(self, http):
        self.http = http

    def send(self, method, path, subject="", body=None, **query):
        url = "/confluent" + path.format(quote(subject, safe=""))
        answer = self.http.request(method, url, json=body, params=query)
        assert answer.headers["content-type"].startswith("application/vnd.schemaregistry.v1+json")
        return answer

    def ok(self, *arguments, **query):
        answer = self.send(*arguments, **query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def error(self, *arguments, **query):
        answer = self.send(*arguments, **query)
        assert answer.status_code != 200, answer.text
        code = answer.json()["error_code"]
        assert str(code).startswith(str(answer.status_code)) and answer.json()["message"]
        return code

    def register(self, subject, body, **query):
        return self.ok("POST", "/subjects/{}/versions", subject, body, **query)

    def refusal(self, subject, body, **query):
        return self.error("POST", "/subjects/{}/versions", subject, body, **query)

    def level(self, subject, level):
        self.ok("PUT", "/config/{}", subject, {"compatibility": level})

    def objections(self, subject, body, version=None):
        path = "/compatibility/subjects/{}/versions" + (f"/{version}" if version else "")
        answer = self.ok("POST", path, subject, body, verbose=True)
        assert answer["is_compatible"] == (not answer["messages"])
        return answer["messages"]

    def erase(self, subject):
        self.ok("DELETE", "/subjects/{}", subject)
        self.ok("DELETE", "/subjects/{}", subject, permanent=True)

    def erase_version(self, subject, version):
        self.ok("DELETE", f"/subjects/{{}}/versions/{version}", subject)
        self.ok("DELETE", f"/subjects/{{}}/versions/{version}", subject, permanent=True)

    def find(self, subject, body, **query):
        """The version that a look-up finds, or None."""
        answer = self.send("POST", "/subjects/{}", subject, body, **query).json()
        assert answer.get("error_code") in (None, 40403), answer
        return answer.get("version")
