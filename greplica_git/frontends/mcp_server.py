"""The server of `greplica mcp`. No tool rules on a decision or speaks for a person."""

import inspect
import json
import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.metadata import version
from itertools import accumulate
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast, get_origin

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from greplica_git.agents import PROGRAM, all_agents, guide
from greplica_git.frontend_memory import McpMemory
from greplica_git.render import cypher_help
from greplica_git.schema import results
from greplica_git.schema.errors import GreplicaError, InvalidProposal
from greplica_git.schema.objects import Anchor, Json, RuleCheck
from greplica_git.schema.shared_records import to_pydantic_type

LOCK_WAIT_SECONDS = 50  # An agent may give a tool only 60.
MAX_LIST_ITEMS = 25  # Of any list in a result. An agent may cut a result at 25,000 tokens.
MAX_DIFFS, MAX_CONTEXT_FILES = 8, 5
MAX_ROWS, MAX_TABLE_CHARS = 100, 40_000

WRITING_TOOLS = ("apply", "repair", "remember")

Opener = Callable[[], McpMemory]
Budget = Annotated[int | None, Field(ge=1, le=20_000, description="Tokens for the answer")]
Depth = Annotated[int, Field(ge=1, description="2 adds the callers' callers, and so on")]
Scope = Annotated[list[str] | None, Field(description="PATH#SYMBOL. None for the whole repository")]
DraftedCheck = Annotated[
    dict[str, Any] | None,
    Field(
        description="What enforces the rule, if it is that exact: {forbid: [AST_GREP_PATTERN], "
        "language, scope?: [GLOB]}, {forbid_command: [WORDS]}, or {scope: [GLOB], also: [GLOB]} "
        "for files that must change together. It needs `breaks` and `passes`."
    ),
]
_EXAMPLE = "Code, a command or a list of changed paths"
Proposal = Annotated[
    dict[str, Any],
    Field(
        description="{title, creates: {claims: [{id, kind, text, truth, intent, code_anchors?: "
        "[{file, symbol?}], supersedes?: ID}]}}. kind: fact, requirement, decision, task, "
        "question, risk or insight. truth: code_verified (needs an anchor), source_verified or "
        "unknown. intent: intended, accidental or unknown. A claim has at most 3 anchors. For "
        "components, flows, sources and edges, see `greplica-git proposal schema`."
    ),
]


# Some agents show the model a result's fields in place of its text, so these repeat little.


class MarkdownReply(results.ResultWithSkips):
    markdown: str


class ContextReply(MarkdownReply):
    files: list[str]  # The likeliest to change.


class SearchReply(TypedDict):
    markdown: str
    commits: list[str]  # Their ids, best first.


class CheckReply(MarkdownReply):
    passed: bool


class RiskReply(MarkdownReply):
    undone: list[str]  # The commits whose work the change undoes.


class QueryReply(results.GraphQueryResult):
    rows_left_out: NotRequired[int]


class RecalledDecision(TypedDict):
    status: results.DecisionStatus
    id: str
    what: str
    why: str | None
    ruling: results.StandingRuling | None
    files: list[str]
    stale: bool


class RecallReply(TypedDict):
    decisions: list[RecalledDecision]


class RepairReply(results.RepairResult):
    anchors: NotRequired[list[Anchor]]


class McpTools:
    """The MCP tools, one per public method. Agents read each method's docstring and types."""

    def __init__(self, open_memory: Opener) -> None:
        self._open = open_memory

    def context(self, query: str, budget: Budget = None, diff: bool = False) -> ContextReply:
        """Start a task here. Describe it in `query`, or paste the bug report or traceback.

        Gives the functions and tests to open, and the decisions and lessons that bear on it.
        `diff` shows small earlier commits of the same kind as diffs.
        """
        callers = (agent for agent in all_agents() if os.environ.get(agent.project_variable))
        known = [id for agent in callers for id in agent.instruction_sources(self._open().root)]
        found = self._open().context(query, budget=budget, skip=known, diff=diff)
        return {**_markdown_reply(found), "files": found["files"][:MAX_CONTEXT_FILES]}

    def why(self, target: str, budget: Budget = None) -> MarkdownReply:
        """Why some code is as it is: its reasons, past fixes, and what was tried and reverted.

        `target` is PATH, PATH#SYMBOL, PATH:LINE, PATH:FIRST-LAST or a folder. Ask before changing
        or removing code that looks odd or needless.
        """
        return _markdown_reply(self._open().why(target, budget=budget))

    def impact(self, target: str, depth: Depth = 1) -> MarkdownReply:
        """Who calls some code, which files import it, which tests to run, and the claims on those.

        `target` is PATH, PATH#SYMBOL or a folder. Ask before changing a signature or a behaviour,
        and afterwards for the tests. It sees uncommitted edits.
        """
        return _markdown_reply(self._open().impact(target, depth=depth))

    def query(self, cypher: str) -> QueryReply:
        """Ask the graph of claims and code in Kuzu's Cypher, for what no other tool answers.

        A query only reads, within 10 seconds. Up to 100 rows are shown.
        """
        table = self._open().query(cypher)
        sizes = accumulate(len(json.dumps(row, ensure_ascii=False)) for row in table["rows"])
        rows = table["rows"][: min(MAX_ROWS, sum(size <= MAX_TABLE_CHARS for size in sizes))]
        shown = QueryReply(columns=table["columns"], rows=rows, skipped=table["skipped"])
        if left := len(table["rows"]) - len(rows):
            shown["rows_left_out"] = left
        return shown

    query.__doc__ = f"{inspect.getdoc(query)}\n\n{cypher_help.guide()}"

    def search(
        self,
        query: str,
        since: str | None = None,
        until: str | None = None,
        paths: list[str] | None = None,
        suspects: bool = False,
        limit: Annotated[int, Field(ge=1, le=MAX_LIST_ITEMS)] = 6,
        diff: bool = False,
    ) -> SearchReply:
        """Search git history: messages, changelogs, tests' titles, paths and the words of diffs.

        Ask whether something was tried before, or when a name came or went. For a regression, give
        the symptom, `suspects`, and as `since` the last tag that worked. `diff` adds diffs.
        """
        found = self._open().search(
            query,
            since=since,
            until=until,
            paths=paths or (),
            suspects=suspects,
            limit=limit,
            diff=diff,
        )
        return {
            "markdown": found["markdown"],
            "commits": [one["commit"] for one in found["commits"]],
        }

    def coupled(self, files: list[str]) -> results.CoupledResult:
        """The files that usually change together with these, so that an edit misses none."""
        return self._open().coupled(files)

    def recall(self, term: str) -> RecallReply:
        """Search the decisions that a person has ruled on, before making a design choice.

        One with the status "rejected" was turned down: it is what not to do.
        """
        keys = RecalledDecision.__annotations__
        found = map(dict, self._open().recall(term)["decisions"])
        return cast(RecallReply, {"decisions": [{key: one[key] for key in keys} for one in found]})

    def check(self, range: str | None = None) -> CheckReply:
        """Call this before finishing: what your change breaks, and the command for its tests.

        Finds lost fixes, broken calls and imports, and documents and claims that no longer hold.
        Judges the current branch with its uncommitted work, or a `range` such as main..HEAD.
        """
        found = self._open().check(range)
        return {**_markdown_reply(found), "passed": found["passed"]}

    def risk(self, range: str | None = None) -> RiskReply:
        """The longer report on a change, for when it is asked for: rules, missed files, hotspots.

        Judges the current branch with its uncommitted work, or a `range` such as main..HEAD.
        """
        found = self._open().risk(range)
        return {**_markdown_reply(found), "undone": [one["commit"] for one in found["undone"]]}

    def audit(self, authored: bool = False, since: str | None = None) -> results.AuditResult:
        """List the claims whose code has changed, with what changed. Call it after editing.

        `authored` leaves out claims mined from history, which the next ingest looks after.
        `since` keeps to files changed since a revision, such as HEAD.
        """
        found = self._open().audit(authored=authored, since=since, diff=True)
        for finding in found["stale"][MAX_DIFFS:]:
            del finding["diff"]
        return found

    def validate(self, proposal: Proposal) -> results.ValidationResult:
        """Check a proposal without storing it. Gives every error, each with its path and cure."""
        return self._open().validate(_require_agent_origin(proposal))

    def apply(self, proposal: Proposal) -> results.ApplyResult:
        """Store something lasting that the code does not say: a reason, a constraint, a trap.

        Each claim is one sentence that stands alone, anchored to the symbols that it is about.
        All of the proposal is stored, or none. A person reviews decisions afterwards.
        """
        return self._open().apply(_require_agent_origin(proposal))

    def repair(
        self,
        action: Literal["confirm", "reanchor", "retire"],
        id: str,
        anchors: Annotated[list[str] | None, Field(description="For reanchor: PATH#SYMBOL")] = None,
        note: str | None = None,
    ) -> RepairReply:
        """Settle a stale claim, once you have read it against the code.

        confirm: it is still true. reanchor: it is true of other code now. retire: it no longer
        holds. To change its text, `apply` a claim that supersedes it. Only a person ends an
        approved rule: a claim that supersedes one waits for them.
        """
        if action == "reanchor":
            return RepairReply(**self._open().reanchor(id, anchors or [], note=note, by="agent"))
        change = self._open().confirm if action == "confirm" else self._open().retire
        return cast(RepairReply, change([id], note=note, by="agent"))

    def remember(
        self,
        rule: Annotated[str, Field(description="One sentence that stands alone, as an order")],
        quote: Annotated[str, Field(description="The user's own words, copied exactly")],
        anchors: Scope = None,
        check: DraftedCheck = None,
        breaks: Annotated[str, Field(description=f"{_EXAMPLE} that the check must catch")] = "",
        passes: Annotated[str, Field(description="A like one that it must allow")] = "",
    ) -> results.RememberResult:
        """Keep a rule that the user has just given, or asked you to remember, for later sessions.

        Word it for someone who was not here, and add nothing. The quote is checked against the
        transcript. The rule waits for a person, so tell the user to run `greplica review`.
        """
        drafted = cast(RuleCheck | None, check)
        return self._open().remember(
            rule, quote, anchors=anchors or (), check=drafted, breaks=breaks, passes=passes
        )


def _markdown_reply(
    found: results.ContextResult | results.ImpactResult | results.RiskResult | results.CheckResult,
) -> MarkdownReply:
    return {"markdown": found["markdown"], "skipped": found["skipped"]}


def serve(folder: str) -> None:
    """Serve MCP on stdio until the agent disconnects."""
    if folder == ".":
        projects = (os.environ.get(agent.project_variable) for agent in all_agents())
        folder = next(filter(None, projects), ".")
    build(folder).run()


def build(folder: str) -> MCPServer:
    release = version(PROGRAM)
    server = MCPServer(PROGRAM, instructions=guide.text(), version=release, log_level="WARNING")
    # It is opened on first use, since the folder may not be a repository yet.
    open_memory = cache(partial(McpMemory, folder, wait=LOCK_WAIT_SECONDS))
    tools = McpTools(open_memory)
    for name in dir(McpTools):
        if not name.startswith("_"):
            tool = getattr(tools, name)
            hints = ToolAnnotations(
                read_only_hint=name not in WRITING_TOOLS,
                destructive_hint=False,  # The ledger only grows.
                open_world_hint=False,
            )
            served = _wrap_tool(tool, open_memory)
            server.add_tool(served, description=inspect.getdoc(tool), annotations=hints)
    return server


def _wrap_tool(tool: Callable[..., Json], open_memory: Opener) -> Callable[..., CallToolResult]:
    """Wrap a tool to return both fields and text, and to raise only `ToolError`.

    The SDK hides the message of any other exception.
    """
    job = f"mcp {tool.__name__}"

    def call(request: Context, **arguments: Any) -> CallToolResult:
        try:
            memory = open_memory()
            memory.catch_up()
            result = _truncate_lists(tool(**arguments))
        except InvalidProposal as error:
            raise ToolError(_json(_truncate_lists(error.report))) from error
        except (GreplicaError, OSError) as error:
            raise ToolError(str(error)) from error
        except Exception as error:
            open_memory().failure_log().add_error(job, error)
            raise ToolError(f"unexpected {type(error).__name__}; run `greplica doctor`") from error
        memory.failure_log().resolve(job)
        text = TextContent(type="text", text=result.get("markdown") or _json(result))
        # Copilot would show the model both.
        peer = request.session.client_params
        is_doubled = "markdown" in result and peer and "copilot" in peer.client_info.name.lower()
        return CallToolResult(content=[] if is_doubled else [text], structured_content=result)

    signature = inspect.signature(tool)
    returned = Annotated[CallToolResult, _truncated_type(signature.return_annotation)]
    context = inspect.Parameter("request", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
    parameters = [*signature.parameters.values(), context]
    call.__name__ = tool.__name__
    call.__signature__ = inspect.Signature(parameters, return_annotation=returned)  # type: ignore[attr-defined]
    return call


def _truncated_type(result: Any) -> Any:
    """Return a result type with the `KEY_left_out` fields that `_truncate_lists` may add."""
    fields = result.__annotations__
    lists = (key for key, hint in fields.items() if get_origin(hint) is list)
    cuts: Json = {f"{key}_left_out": NotRequired[int] for key in lists}
    cuts |= {"skipped": NotRequired[list[results.SkippedFile]]} if "skipped" in fields else {}
    return to_pydantic_type(cast(Any, TypedDict)(result.__name__, fields | cuts))


def _require_agent_origin(proposal: Json) -> Json:
    """Refuse any claim origin but "agent", which would skip review or pose as a person."""
    creates = proposal.get("creates")
    claims = creates.get("claims") if isinstance(creates, dict) else None
    errors: list[results.ProposalProblem] = [
        {
            "code": "schema",
            "path": f"creates.claims[{position}].origin",
            "message": "an agent's claim has the origin agent; leave `origin` out",
        }
        for position, claim in enumerate(claims if isinstance(claims, list) else ())
        if isinstance(claim, dict) and claim.get("origin") not in (None, "agent")
    ]
    if errors:
        raise InvalidProposal({"valid": False, "errors": errors, "warnings": []})
    return proposal


def _truncate_lists(result: Mapping[str, object]) -> Json:
    """Truncate a result's lists, counting the cut in `KEY_left_out`. Rows have their own limit."""
    shown: Json = {}
    for key, value in result.items():
        if key == "skipped" and not value:
            continue  # It would cost tokens on every call.
        shown[key] = value
        if isinstance(value, list) and len(value) > MAX_LIST_ITEMS and key != "rows":
            shown |= {key: value[:MAX_LIST_ITEMS], f"{key}_left_out": len(value) - MAX_LIST_ITEMS}
    return shown


def _json(result: Json) -> str:
    return json.dumps(result, ensure_ascii=False)
