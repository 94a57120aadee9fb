"""Sort a message's parts, in LangChain's, OpenAI's or Anthropic's form, into text, documents and the rest."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from remit.answers import MEDIA, TEXTS, Slot, string_slots

_DOCUMENTS = frozenset({"text-plain", "document", "file", "input_file", "search_result", "json", "resource", "media"})
_OPAQUE = MEDIA | {
    "video", "input_video", "video_url", "output_audio", "container_upload", "tool_reference", "cache_point",
    # A provider signs these, and refuses one that was changed.
    "thinking", "redacted_thinking", "reasoning", "reasoning_content",
}  # fmt: skip
_CALL_ENDINGS = ("tool_use", "_call", "_call_chunk", "_approval_request", "_approval_response", "executable_code")
_RESULT_ENDINGS = ("_result", "_output", "compaction", "mcp_list_tools")
_IDS = frozenset({"id", "call_id", "tool_use_id", "tool_call_id", "status", "index", "role", "container_id"})


class Content:
    """A copy that can be masked in place, through its slots. `value` then gives it back in its first form."""

    def __init__(self, content: Any, text_type: str = "text") -> None:
        """`text_type` is the `type` of a text part, for those that Remit adds."""
        self._is_list, self._text_type = isinstance(content, list | tuple), text_type
        self._parts: list[Any] = deepcopy(list(content)) if self._is_list else [content]
        self.prose: list[Slot] = []
        self.attachments: list[list[Slot]] = []  # Each document, or the citations of a text part.
        self.unknown: list[int] = []  # The indexes of parts of no known kind.
        for at, part in enumerate(self._parts):
            if isinstance(part, str):
                self.prose.append((self._parts, at))
            elif part is not None and not self._sort(part):
                self.unknown.append(at)

    def _sort(self, part: Any) -> bool:
        if not isinstance(part, dict):
            return False
        kind = part.get("type", "text" if "text" in part else None)
        if not isinstance(kind, str):
            return part.keys() == {"cachePoint"}
        if kind == "non_standard":
            return self._sort(part.get("value"))
        if kind in TEXTS or kind == "refusal":
            key = "refusal" if kind == "refusal" else "text"
            if not isinstance(part.get(key), str):
                return False
            self.prose.append((part, key))
            slots = [slot for name in ("annotations", "citations") for slot in string_slots(part.get(name))]
        elif kind in _DOCUMENTS or kind.endswith(_RESULT_ENDINGS):
            slots = list(string_slots(part))
        else:
            return kind in _OPAQUE or kind.endswith(_CALL_ENDINGS)
        if slots := [(holder, key) for holder, key in slots if key not in _IDS]:
            self.attachments.append(slots)
        return True

    @property
    def slots(self) -> list[Slot]:
        return [*self.prose, *(slot for slots in self.attachments for slot in slots)]

    def withhold_unknown(self, notice: str) -> None:
        for at in self.unknown:
            self._parts[at] = {"type": self._text_type, "text": notice} if self._is_list else notice

    @property
    def value(self) -> Any:
        if not self._is_list:
            return self._parts[0]
        # Masking may empty a text part, which some providers refuse.
        return [part for part in self._parts if part != "" and not _is_empty_text(part)]


def _is_empty_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in tuple(TEXTS) and part.get("text") == ""


def item_slots(item: dict[str, Any]) -> list[Slot]:
    """The text of an item that is no message, such as the output of a provider's own tool."""
    return [(holder, key) for holder, key in string_slots(item) if key not in _IDS]
