"""Invented transcripts of both agents."""

import itertools
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

CENTS = "No, don't use floats for money, keep integer cents"
GUESS = "I'll assume the timeout is in seconds."
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
SHOP = {
    "shop/billing.py": (
        "def total(prices):\n    return sum(price for price in prices)\n\n\n"
        "def refund_amount(order):\n    return order.paid - order.kept\n"
    ),
    "shop/client.py": "def fetch(url, timeout):\n    return request(url, timeout=timeout)\n",
    "README.md": "# Shop\n",
}

_ticks = itertools.count()


def now():
    """Each is later than the last, and than the making of the test's repository."""
    return (datetime.now(UTC) + timedelta(milliseconds=next(_ticks))).isoformat()


class Transcript:
    def __init__(self, cwd, session):
        self.cwd, self.session, self.records = str(cwd), session, []

    def data(self):
        return b"".join(json.dumps(record).encode() + b"\n" for record in self.records)

    def save(self, path):
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data())
        return path


class Claude(Transcript):
    def __init__(self, cwd, session="s1", branch="main"):
        super().__init__(cwd, session)
        self.branch, self.parent = branch, None

    def install(self, home, folder=None):
        project = folder or re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        return self.save(home / ".claude/projects" / project / f"{self.session}.jsonl")

    def record(self, type, **fields):
        uuid = f"u{next(_ticks)}"
        where = {"sessionId": self.session, "cwd": self.cwd, "gitBranch": self.branch}
        common = {"uuid": uuid, "parentUuid": self.parent, "timestamp": now()}
        self.records.append({"type": type, **where, **common, **fields})
        self.parent = uuid
        return self

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def blocks(self, *blocks, model="claude-x", **fields):
        return self.record("assistant", message={"model": model, "content": blocks}, **fields)

    def say(self, text, **fields):
        return self.blocks({"type": "text", "text": text}, **fields)

    def call(self, name, id=None, **input):
        self.last = id or f"t{next(_ticks)}"
        return self.blocks({"type": "tool_use", "id": self.last, "name": name, "input": input})

    def result(self, content="", error=False, id=None, **fields):
        block = {"type": "tool_result", "tool_use_id": id or self.last, "content": content}
        return self.user([block | {"is_error": error}], **fields)

    def edit(self, file="shop/billing.py", new="x"):
        return self.call("Edit", file_path=f"{self.cwd}/{file}", new_string=new).result()

    def run(self, command, code=0):
        return self.call("Bash", command=command).result(f"Exit code {code}", error=code != 0)

    def reject(self, said=None):
        reason = f" To tell you how to proceed, the user said:\n{said}" if said else ""
        self.call("Edit", file_path=f"{self.cwd}/shop/billing.py", new_string="x")
        return self.result(REJECTED + reason, error=True)

    def queue(self, operation, **fields):
        self.records.append({"type": "queue-operation", "operation": operation, **fields})
        return self

    def working(self):
        return self.user("Add VAT to invoices.").edit()


class Codex(Transcript):
    def __init__(self, cwd, session="c1", **meta):
        super().__init__(cwd, session)
        self.meta(session, **meta)

    def install(self, home, folder="sessions/2026/03/02"):
        return self.save(home / ".codex" / folder / f"rollout-{self.session}.jsonl")

    def record(self, type, **payload):
        self.records.append({"timestamp": now(), "type": type, "payload": payload})
        return self

    def meta(self, id, **fields):
        meta = {"id": id, "cwd": self.cwd, "source": "cli", "git": {"branch": "tax"}}
        return self.record("session_meta", **meta | fields)

    def event(self, kind, **fields):
        self.record("event_msg", **fields).records[-1]["payload"]["type"] = kind
        return self

    def item(self, kind, **fields):
        self.record("response_item", **fields).records[-1]["payload"]["type"] = kind
        return self

    def completed(self, kind, **fields):
        return self.event("item_completed", item={"type": kind, "id": now(), **fields})

    def message(self, role, *parts):
        return self.item("message", role=role, content=[{"text": part} for part in parts])

    def user(self, text):
        return self.message("user", text).event("user_message", message=text)

    def say(self, text):
        return self.event("agent_message", message=text).message("assistant", text)

    def call(self, name, output, **arguments):
        id = f"call{next(_ticks)}"
        self.item("function_call", name=name, call_id=id, arguments=json.dumps(arguments))
        return self.item("function_call_output", call_id=id, output=output)

    def edit(self, file="shop/billing.py"):
        return self.item("custom_tool_call", name="apply_patch", input=patch(file))

    def working(self):
        return self.user("Add VAT to invoices.").edit()


def patch(file):
    return f"*** Begin Patch\n*** Update File: {file}\n@@\n-a\n+b\n*** End Patch\n"


def quotes(result):
    return [candidate["quote"] for candidate in result["candidates"]]


def stored(memory):
    """Every claim, whatever its status, and the evidence."""
    with memory._open().store.read() as index:
        claims = index.objects.claims(index.objects.claims_with_prefix("", -1), active=False)
        return list(claims.values()), index.objects.edges_from(claims, "evidenced_by", active=False)
