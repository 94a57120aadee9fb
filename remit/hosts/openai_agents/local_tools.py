"""Guard the SDK's shell, patch and custom tools. They take no guardrail, so the program's own callbacks are wrapped."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import fields
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeGuard, cast

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    ShellActionRequest,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    Tool,
)
from agents.run_internal.tool_execution import normalize_apply_patch_result, render_shell_outputs
from agents.util._approvals import evaluate_needs_approval_setting

from remit.hosts.conversation import Conversation, error_text
from remit.hosts.guard import Guard

LocalTool: TypeAlias = ShellTool | ApplyPatchTool | CustomTool
_Given: TypeAlias = ShellActionRequest | ApplyPatchOperation | str

_EDITS = ("create_file", "update_file", "delete_file")


def is_local(tool: Tool) -> TypeGuard[LocalTool]:
    """A shell without an executor runs at the provider."""
    return tool.executor is not None if isinstance(tool, ShellTool) else isinstance(tool, ApplyPatchTool | CustomTool)


def is_guarded(tool: LocalTool) -> bool:
    return isinstance(getattr(tool.needs_approval, "__self__", None), GuardedLocalTool)


class GuardedLocalTool:
    def __init__(self, guard: Guard, current_run: Callable[[], Conversation], original: LocalTool) -> None:
        self._guard, self._current_run, self.original = guard, current_run, copy(original)
        self._may_ask = original.on_approval is None  # That callback would answer a question that it was never shown.
        self.tool = copy(original)
        self.tool.needs_approval = self._needs_approval
        match self.tool:
            case ShellTool(executor=executor):
                self.tool.executor = partial(self._run_commands, executor)
            case ApplyPatchTool(editor=editor):
                edits = {name: partial(self._edit, editor) for name in _EDITS}
                self.tool.editor = cast(Any, SimpleNamespace(**edits))
            case CustomTool(on_invoke_tool=invoke):
                self.tool.on_invoke_tool = partial(self._invoke, invoke)

    async def _run_commands(self, executor: Any, request: ShellCommandRequest) -> Any:
        return await self._run(
            request.ctx_wrapper, request.data.call_id, request.data.action, lambda: executor(request)
        )

    async def _edit(self, editor: Any, operation: ApplyPatchOperation) -> Any:
        edit = partial(getattr(editor, operation.type), operation)
        return await self._run(operation.ctx_wrapper, operation.call_id or "", operation, edit)

    async def _invoke(self, invoke: Any, context: Any, text: str) -> Any:
        return await self._run(context, context.tool_call_id, text, lambda: invoke(context, text))

    async def _needs_approval(self, context: Any, given: _Given, call_id: str) -> bool:
        run = self._current_run()
        call = await self._guard.decided(run, partial(run.look_ahead, call_id, self.tool.name, _arguments(given)))
        if call.is_open or call.queued:
            return await evaluate_needs_approval_setting(self.original.needs_approval, context, given, call_id)
        return call.waits and self._may_ask

    async def _run(self, context: Any, models_id: str, given: _Given, execute: Callable[[], Any]) -> Any:
        guard, run, name = self._guard, self._current_run(), self.tool.name
        approved = self._may_ask and context.is_tool_approved(name, models_id) is True
        with guard.handling(run, models_id) as call_id:
            propose = partial(run.propose, call_id, name, _arguments(given), approved=approved)
            call = await guard.waited(run, await guard.decided(run, propose))
            if not call:
                return _in_place(given, call.reason, failed=True)
            try:
                answer = await result if inspect.isawaitable(result := execute()) else result
            except Exception as error:
                screened = await guard.off_loop(run.finish, call, error_text(error), failed=True)
                if not screened.changed:
                    raise
                return _in_place(given, screened.value, failed=True)
            except BaseException:
                run.ran(call)
                raise
            text, failed = _text_of(given, answer)
            screened = await guard.off_loop(run.finish, call, text, failed=failed)
            return _in_place(given, screened.value, failed=failed) if screened.changed else answer


def _arguments(given: _Given) -> dict[str, Any]:
    """As the model wrote them, and as a log of the Responses API has them."""
    if isinstance(given, str):
        return {"input": given}
    names = (field.name for field in fields(given) if field.name not in ("ctx_wrapper", "call_id"))
    return {name: value for name in names if (value := getattr(given, name)) is not None}


def _text_of(given: _Given, answer: Any) -> tuple[str, bool]:
    """What the model is told, and whether it is an error."""
    if isinstance(given, ApplyPatchOperation):
        result = normalize_apply_patch_result(answer) or ApplyPatchResult()
        return result.output or "", result.status == "failed"
    return render_shell_outputs(answer.output) if isinstance(answer, ShellResult) else str(answer), False


def _in_place(given: _Given, text: str, *, failed: bool) -> str | ApplyPatchResult:
    return (
        ApplyPatchResult("failed" if failed else "completed", text) if isinstance(given, ApplyPatchOperation) else text
    )
