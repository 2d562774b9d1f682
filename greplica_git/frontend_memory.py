"""What each front end needs beyond the public `Memory`. These shapes may change in any release.

As there, a method imports its work when it is called.
"""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from greplica_git.memory import Memory
from greplica_git.schema import results
from greplica_git.store.failures import FailureLog

if TYPE_CHECKING:
    from greplica_git.decisions.staged import Scopes
    from greplica_git.render.note_text import Note
    from greplica_git.retrieve.pages.graph_view import ViewData
    from greplica_git.retrieve.pages.workbench import WorkbenchState
    from greplica_git.retrieve.task_focus import TaskFocus
    from greplica_git.store.command_rules import CommandRule
    from greplica_git.store.hook_history import HookThrottle
    from greplica_git.store.watcher_state import WatcherState

_GIT_IS_MIDWAY = ("rebase-merge", "rebase-apply", "BISECT_LOG")  # Then HEAD is only passing by.


class FrontendMemory(Memory):
    """What all front ends share: following new commits, and the log of unseen failures."""

    def failure_log(self) -> FailureLog:
        return FailureLog(self._open().store)

    def head_to_ingest(self) -> str | None:
        """Return HEAD, if this clone follows new commits and has not yet ingested it."""
        ws = self._open()
        if (last := ws.store.followed_head()) is None or ws.repo.is_surely_at(last):
            return None
        if (head := ws.repo.head()) in (last, None):
            return None
        is_passing = any((ws.repo.git_dir / name).exists() for name in _GIT_IS_MIDWAY)
        return head if ws.settings.ingest_follow and not is_passing else None

    def catch_up(self) -> None:
        """Ingest new commits before an answer. A failure leaves the answer to what is known."""
        if head := self.head_to_ingest():
            from greplica_git.ingest.catch_up import catch_up

            catch_up(self._repo, head)


class McpMemory(FrontendMemory):
    """The memory of the MCP server, whose calls do not show that the user trusts this clone."""

    _is_called_by_user = False


class HookMemory(FrontendMemory):
    """The memory of agents' hooks: the notes for each event."""

    def throttle(self) -> "HookThrottle | None":
        """Return what hooks have done lately, or None if the user has not set up this clone."""
        from greplica_git.store.hook_history import HookThrottle

        store = self._open().store
        return HookThrottle(store.folder) if store.is_set_up() else None

    def mines_sessions(self) -> bool:
        return self._open().settings.decisions_session_mining

    def is_on(self, job: str) -> bool:
        """Return whether the settings let a hook speak."""
        return bool(getattr(self._open().settings, f"guard_on_{job}"))

    def command_rules(self) -> "list[CommandRule]":
        """Return the rules that forbid commands, and copy them to where they are quick to read."""
        from greplica_git.decisions.forbidden_commands import refresh_copy

        return refresh_copy(self._open())

    def notes_on_prompt(
        self, prompt: str, skip: Collection[str], session: str | None = None
    ) -> "tuple[list[Note], bool]":
        """Return the notes for a task, and whether the index of the code's words is behind."""
        from greplica_git.retrieve.prompt_notes import on_prompt

        notes, task, is_behind = on_prompt(self._open(), prompt, skip)
        if session and task and (throttle := self.throttle()):
            earlier = self._task(session)
            throttle.keep_task(session, task.after(earlier) if earlier else task)
        return notes, is_behind

    def notes_on_wish(self, prompt: str) -> "list[Note]":
        """Return a note that asks the agent to `remember` a rule, if the prompt may give one."""
        from greplica_git.retrieve.remember_note import remember_notes

        notes = remember_notes(prompt)
        return notes if notes and self.mines_sessions() else []

    def notes_on_read(
        self, path: str, data: bytes, first: int, last: int | None, session: str | None
    ) -> "list[Note]":
        """Return the notes for an agent that has read some lines of a file."""
        from greplica_git.retrieve.line_notes import on_reading

        return on_reading(self._open(), path, data, first, last, self._task(session))

    def notes_on_edit(
        self, edits: list[tuple[str, bytes | None, bytes]], session: str | None
    ) -> "list[Note]":
        """Return the notes for edits, each a path with its text before (None: HEAD's) and after."""
        from greplica_git.retrieve.tool_notes import on_editing

        return on_editing(self._open(), edits, self._task(session))

    def notes_on_stop(self) -> "list[Note]":
        """Return the notes for an agent that ends its turn with findings in its changes."""
        from greplica_git.retrieve.tool_notes import on_stopping

        return on_stopping(self._open())

    def _task(self, session: str | None) -> "TaskFocus | None":
        """Return what a session's prompts have been about, if the prompt hook has seen any."""
        from greplica_git.retrieve.task_focus import TaskFocus

        kept = session and (throttle := self.throttle()) and throttle.task(session)
        return TaskFocus(*kept) if kept else None


class CommandMemory(FrontendMemory):
    """The memory of the command line, and of the pages and the watcher that it starts."""

    # Set-up

    def set_up(self) -> None:
        """Record that the user trusts this clone, so that hooks may speak in it."""
        self._open().store.set_up()

    def begin(self) -> results.FirstIngestResult:
        """Set up, ingest, follow HEAD from now on, and return some of what was learned."""
        from greplica_git.retrieve.highlights import highlights

        ws = self._open()
        ws.store.set_up()
        ws.store.follow(ws.store.followed_head() or "")
        ingested = self.ingest()
        self.context("index")  # So that the first prompt finds its indexes ready.
        follows = ws.settings.ingest_follow
        return {**ingested, "follows": follows, "learned": highlights(self._open())}

    def stop_following(self) -> list[Literal["watcher", "following"]]:
        """End all that runs by itself in this clone, and name what that was."""
        from greplica_git.store.teardown import stop_following

        return stop_following(self._open().store)

    def watcher(self) -> "WatcherState":
        """Return this worktree's watcher, as other processes see it."""
        from greplica_git.store.watcher_state import WatcherState

        return WatcherState(self._open().store)

    @staticmethod
    def install_model() -> results.ModelChange:
        """Fetch the embedding model, which all of the user's repositories share."""
        from greplica_git.retrieve.semantic import model_files

        return model_files.install()

    @staticmethod
    def remove_model() -> results.ModelChange:
        from greplica_git.retrieve.semantic import model_files

        return model_files.remove()

    def is_read_only(self) -> bool:
        return not os.access(self._repo.common_dir, os.W_OK)

    def is_shared(self) -> bool:
        """Return whether the ledger is also kept in the repository, for a team."""
        return self._open().settings.share_mode == "repo"

    # Checks

    def nothing_to_check(self, *, authored: bool) -> str | None:
        """Return why a check of the claims would mean nothing here, if it would."""
        from greplica_git.decisions.branch_scope import nothing_to_check

        return nothing_to_check(self._open(), authored=authored)

    def why_unproven(self, result: results.CheckResult | results.RiskResult) -> str | None:
        """Return why a result with no finding proves nothing, if that is so."""
        from greplica_git.check.findings import why_unproven

        return why_unproven(self._open(), result["range"], result["files"])

    # Pages

    def view_data(self) -> "ViewData":
        """Return the data that the `graph view` page is drawn from."""
        from greplica_git.retrieve.pages.graph_view import build_view_data

        return self._answer(build_view_data, mined_from=lambda ws: ".")

    def view_file(self) -> Path:
        """Return where the `graph view` page is written, unless the user names a file."""
        return self._open().store.page

    def workbench_state(self, branch: str | None, *, snapshot: bool = False) -> "WorkbenchState":
        """Return the data that the review page is drawn from."""
        from greplica_git.retrieve.pages.workbench import state

        return state(self._open(), branch, self._scopes, snapshot=snapshot)

    def workbench_revision(self) -> str:
        """Return a token that changes whenever the review page's data may have changed."""
        from greplica_git.retrieve.pages.workbench import revision

        return revision(self._open())

    def current_decision(self, id: str) -> results.DescribedDecision | None:
        """Return a decision or a staged candidate as it is now, if it still exists."""
        from greplica_git.retrieve.pages.workbench import decision

        return decision(self._open(), id)

    def act_on(self, action: results.ReviewAction) -> results.RulingResult:
        """Rule on or repair one item under review, unless it has changed since it was shown."""
        from greplica_git.retrieve.pages.workbench import act

        return act(self._open_to_write(), action)

    @cached_property
    def _scopes(self) -> "Scopes":
        """Staged candidates' anchors, kept because the page asks again after each ruling."""
        return {}
