"""`@guard.tool`: a function that runs only if its call is allowed or approved."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from functools import partial, wraps
from itertools import islice
from typing import TYPE_CHECKING, Any

from remit.errors import InputError
from remit.hosts import wording
from remit.hosts.conversation import Conversation, DecidedCall, error_text
from remit.hosts.errors import ApprovalRequired, blocked
from remit.hosts.python.json_values import SCALARS, answer_json, other_texts
from remit.hosts.python.parameters import Binder, Bound
from remit.hosts.python.transcript import IN_TOOL
from remit_engine import Bounds

if TYPE_CHECKING:
    from remit.hosts.python.guard_base import GuardBase
    from remit_engine import Plan

MAX_ITEMS = Bounds().values
"""How far a returned iterator is read. A longer one is past the bounds of any result, and so is withheld."""

DECLARED = "__remit_tool__"
"""The attribute of a guarded function that holds its tool's name and the parameters that rules do not see."""


def guarded(guard: GuardBase, name: str | None, ignore: Collection[str], function: Callable[..., Any]) -> Any:
    name = name or function.__name__
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"`{name}` is a generator, whose result Remit could not check; return a list instead")
    tool = _Tool(guard, name, function, ignore)

    def call(*args: Any, **kwargs: Any) -> Any:
        run, bound = guard.current(reports=False), tool.bind(args, kwargs)
        if tool.is_decided(bound):
            return function(*bound.args, **bound.kwargs)
        return tool.proceed(run, bound, run.wait(run.decide(name, bound.arguments), guard.wait))

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        run, bound = guard.current(reports=False), tool.bind(args, kwargs)
        if tool.is_decided(bound):
            return await function(*bound.args, **bound.kwargs)
        decided = await guard.decided(run, lambda: run.decide(name, bound.arguments))
        return await tool.proceed_async(run, bound, await guard.waited(run, decided))

    wrapper = wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
    setattr(wrapper, DECLARED, (name, ignore))
    return wrapper


class _Tool:
    def __init__(self, guard: GuardBase, name: str, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._guard, self._name, self._function = guard, name, function
        self._binder = Binder(function, ignore)
        self._plan: Plan | None = None
        self._defaults: dict[str, Any] = {}

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Bound:
        """Rules see the function's own defaults for the arguments that the catalogue lists."""
        try:
            plan = self._guard.gate.policy.plan  # A server's may change.
        except InputError as error:
            findings = [wording.failure(error)]
            raise blocked(f"Remit denied this call: {wording.objections(findings)}", findings=findings) from None
        if plan is not self._plan:
            schema = plan.schemas[plan.tools[self._name].arguments].schema if self._name in plan.tools else None
            listed = schema.get("properties", ()) if isinstance(schema, dict) else ()
            self._defaults = self._binder.defaults_of(listed)
            self._plan = plan
        return self._binder.bind(args, kwargs, self._defaults)

    def is_decided(self, bound: Bound) -> bool:
        """Whether a framework's adapter has let this very call through, and will screen its result."""
        call = self._guard.take_running(self._name)
        if call is None:
            return False
        defaults = self._binder.defaults
        return bool(defaults | call.arguments == defaults | bound.arguments)

    def proceed(self, run: Conversation, bound: Bound, call: DecidedCall) -> Any:
        while not call:
            ask = self._asker(run, call, partial(self._resume, run, bound, call))
            call = _answered(run, call, ask(call.question))
        outer = IN_TOOL.set(True)
        try:
            value = _read_ahead(self._function(*bound.args, **bound.kwargs))
        except Exception as error:
            _check_error(run, call, error)
            raise
        finally:
            IN_TOOL.reset(outer)
        if hasattr(value, "__await__"):  # An async function behind a plain wrapper.
            return self._await(run, call, lambda: value)
        if isinstance(value, AsyncIterator):
            return self._iterate(run, call, value)
        return self._checked(run, call, value)

    async def _iterate(self, run: Conversation, call: DecidedCall, items: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async def collect() -> Iterator[Any]:
            found = []
            async for item in items:
                found.append(item)
                if len(found) > MAX_ITEMS:
                    break
            return iter(found)

        for item in await self._await(run, call, collect):
            yield item

    async def proceed_async(self, run: Conversation, bound: Bound, call: DecidedCall) -> Any:
        while not call:
            answer = self._asker(run, call, partial(self._resume_async, run, bound, call))(call.question)
            answer = await answer if inspect.isawaitable(answer) else answer
            call = await self._guard.off_loop(_answered, run, call, answer)
        return await self._await(run, call, lambda: self._function(*bound.args, **bound.kwargs))

    async def _await(self, run: Conversation, call: DecidedCall, start: Callable[[], Any]) -> Any:
        outer = IN_TOOL.set(True)
        try:
            value = _read_ahead(await start())
        except Exception as error:
            await self._guard.off_loop(_check_error, run, call, error)
            raise
        finally:
            IN_TOOL.reset(outer)
        if isinstance(value, AsyncIterator):
            return self._iterate(run, call, value)
        return await self._guard.off_loop(self._checked, run, call, value)

    def _checked(self, run: Conversation, call: DecidedCall, value: Any) -> Any:
        plain = answer_json(value)
        screened = run.finish(call, plain, typed=True)
        for text in () if screened.changed else other_texts(value):
            shown = self._guard.transcript(run).recheck_result(call.tool, call.arguments, text)
            if shown.changed:
                screened = shown if shown.withheld else shown._replace(value=plain)
                break
        if screened.withheld:
            raise blocked(screened.value, findings=screened.findings)
        result = screened.value if screened.changed else value
        if isinstance(value, _Items):
            return iter(result if isinstance(result, list) else [result])
        return result

    def _resume(self, run: Conversation, bound: Bound, call: DecidedCall, by: str) -> Any:
        return self.proceed(run, bound, run.approve(call, by))

    async def _resume_async(self, run: Conversation, bound: Bound, call: DecidedCall, by: str) -> Any:
        return await self.proceed_async(run, bound, await self._guard.off_loop(run.approve, call, by))

    def _asker(self, run: Conversation, call: DecidedCall, resume: Callable[[str], Any]) -> Callable[[str], Any]:
        """Who can settle a call that may not run yet. Raises if nobody can."""
        if not call.waits:
            raise blocked(call.reason, call.status, call.findings)
        if self._guard.ask is None:
            raise ApprovalRequired(call, resume, partial(run.reject, call))
        return self._guard.ask


def _answered(run: Conversation, call: DecidedCall, answer: object) -> DecidedCall:
    if inspect.iscoroutine(answer):
        answer.close()
        raise TypeError(f"`ask` is async, so it cannot answer for `{call.tool}`, which is not")
    # Only `True` approves: the "no" that `input` returns is true as well.
    return run.approve(call) if answer is True else run.reject(call)


class _Items(list[Any]):
    """What an iterator yielded. Rules judge a whole result, so it is read to its end before any item is passed on."""


def _read_ahead(value: Any) -> Any:
    if type(value) in SCALARS or not isinstance(value, Iterator) or hasattr(value, "__await__"):
        return value
    return _Items(islice(value, MAX_ITEMS + 1))


def _check_error(run: Conversation, call: DecidedCall, error: Exception) -> None:
    """An error's text reaches the model as a result does."""
    screened = run.finish(call, error_text(error), failed=True)
    if screened.changed:
        raise blocked(screened.value, findings=screened.findings) from None
