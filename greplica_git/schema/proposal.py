"""The shape of a proposal as people and agents write it."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from greplica_git.schema.objects import (
    MAX_ANCHORS,
    ClaimKind,
    EdgeKind,
    Intent,
    NodeType,
    Origin,
    SourceKind,
    Truth,
)

MAX_TEXT = 20_000

Id = Annotated[str, Field(max_length=300, pattern=r"\S")]
Text = Annotated[str, Field(max_length=MAX_TEXT, pattern=r"\S")]
Remark = Annotated[str, Field(max_length=MAX_TEXT)]
# The tags keep an error to the form that was meant, and are left out of its path.
Ids = Annotated[
    Annotated[Id, Tag("<one>")] | Annotated[list[Id], Tag("<many>")],
    Discriminator(lambda value: "<many>" if isinstance(value, list) else "<one>"),
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class CodeAnchor(_Strict):
    file: Text = Field(description="A file or directory, from the repository root.")
    symbol: Remark | None = Field(None, description="A name such as Client.send. No line numbers.")


class Component(_Strict):
    id: Id
    name: Text
    code_anchor: Remark | None = Field(None, description="Files or directories, with commas.")
    contains: Ids | None = None
    supersedes: Ids | None = None


class Flow(_Strict):
    id: Id
    name: Text
    contains: Ids | None = None
    touches: Ids | None = None
    supersedes: Ids | None = None


class Claim(_Strict):
    id: Id
    kind: ClaimKind
    text: Text
    truth: Truth = Field(description="code_verified needs an anchor.")
    intent: Intent
    origin: Origin | None = Field(None, description="The default is agent.")
    code_anchors: list[CodeAnchor] | None = Field(None, json_schema_extra={"maxItems": MAX_ANCHORS})
    about: Ids | None = None
    evidenced_by: Ids | None = None
    supersedes: Ids | None = None


class Source(_Strict):
    id: Id
    kind: SourceKind
    ref: Text = Field(description="For git_history, the full commit id.")
    title: Remark | None = None
    supersedes: Ids | None = None


class _Edge(_Strict):
    kind: EdgeKind
    metadata: dict[str, Any] | None = Field(None, description="evidenced_by needs a reason.")


class ShortEdge(_Edge):
    id: Id | None = None
    start: Id = Field(alias="from")
    to: Id


class LongEdge(_Edge):
    id: Id | None = None
    from_id: Id
    from_type: NodeType
    to_id: Id
    to_type: NodeType


def _edge_form(edge: object) -> str:
    return "<long>" if isinstance(edge, dict) and edge.keys() & {"from_id", "to_id"} else "<short>"


AnyEdge = Annotated[
    Annotated[ShortEdge, Tag("<short>")] | Annotated[LongEdge, Tag("<long>")],
    Discriminator(_edge_form),
]


class Creates(_Strict):
    components: list[Component] | None = None
    flows: list[Flow] | None = None
    claims: list[Claim] | None = None
    sources: list[Source] | None = None
    edges: list[AnyEdge] | None = None


class MemoryCommitProposal(_Strict):
    """What to add to a repository's memory. It is applied whole or not at all."""

    schema_url: str | None = Field(None, alias="$schema")
    title: Text
    summary: Remark | None = None
    creates: Creates


# The model at each place in a proposal, for naming the keys that are allowed there.
MODELS: dict[str, type[BaseModel]] = {
    "": MemoryCommitProposal,
    "creates": Creates,
    "components": Component,
    "flows": Flow,
    "claims": Claim,
    "sources": Source,
    "code_anchors": CodeAnchor,
    "<short>": ShortEdge,
    "<long>": LongEdge,
}
