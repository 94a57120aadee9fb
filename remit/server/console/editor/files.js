// A ruleset's files with line numbers, to read or to edit.

import { fill, h } from "../core/dom.js";
import { button } from "../parts/controls.js";

const MIN_LINES = 8;

export const codeArea = (properties) =>
  h("textarea.code", { spellcheck: false, autocapitalize: "off", autocomplete: "off", ...properties });

export const fileListings = (files) =>
  files.map(([name, text], index) => {
    const lines = text.trimEnd().split("\n");
    const row = (line, at) => h("", h("span.number", at + 1), h("span.sign"), h("span", line));
    return h("details.file", { key: name, open: index === 0 }, h("summary.code", name), h(".listing", lines.map(row)));
  });

function fileEditor(fileName, text, onRemove) {
  const name = h("input.code", {
    value: fileName,
    readOnly: !onRemove,
    required: true,
    ariaLabel: "File name",
    placeholder: "File name",
  });
  const area = codeArea({ value: text, wrap: "off", ariaLabel: `Text of ${fileName || "the new file"}` });
  const [numbers, marker] = [h("pre.numbers", { ariaHidden: true }), h(".marker", { hidden: true })];
  const renumber = () => {
    const lines = area.value.split("\n").length;
    area.rows = Math.max(lines + 1, MIN_LINES);
    fill(numbers, Array.from({ length: lines }, (_, index) => index + 1).join("\n"));
    marker.hidden = true;
  };
  area.oninput = renumber;
  renumber();
  return {
    element: h(".file", h("header", name, onRemove && button("Remove", onRemove)), h(".source", marker, numbers, area)),
    read: () => [name.value.trim(), area.value],
    focus: () => name.focus(),
    goTo(line, column) {
      const lines = area.value.split("\n", line);
      const before = [...lines.pop()].slice(0, column - 1).join("");
      const start = [...lines, before].join("\n").length;
      area.setSelectionRange(start, start + 1);
      area.focus({ preventScroll: true });
      marker.hidden = false;
      marker.style.setProperty("--line-index", line - 1);
      marker.scrollIntoView({ block: "center" });
    },
  };
}

/** `files` are pairs of a name and a text. The first is the entry, which stays. Each change fires an `input` event. */
export function filesEditor(files) {
  const [editors, list] = [new Set(), h(".stack")];
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));
  const add = ([name, text]) => {
    const remove = () => {
      editors.delete(editor);
      editor.element.remove();
      changed();
    };
    const editor = fileEditor(name, text, editors.size > 0 && remove);
    editors.add(editor);
    list.append(editor.element);
    return editor;
  };
  files.forEach(add);
  const named = (name) => [...editors].find((editor) => editor.read()[0] === name);
  return {
    element: [
      list,
      h(
        ".actions",
        button("Add a file", () => add(["", ""]).focus()),
      ),
    ],
    read: () => [...editors].map((editor) => editor.read()).filter((file) => file.some(Boolean)),
    lineAt: ({ file, line }) => named(file)?.read()[1].split("\n")[line - 1],
    goTo: ({ file, line, column }) => named(file)?.goTo(line, column),
  };
}
