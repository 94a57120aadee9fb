// Making and updating elements. Text reaches the page only as text nodes, and the content policy forbids any other way.

// Characters that would hide or reorder what an approver reads.
const INVISIBLE = /[^\P{Cc}\t\n]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;
// Where such a character is a part of ordinary writing: line ends, emoji, and the joiners of Persian and Indic words.
const JOINING = String.raw`[[\p{L}\p{M}]&&[\p{scx=Arab}\p{scx=Deva}\p{scx=Beng}\p{scx=Guru}\p{scx=Gujr}\p{scx=Orya}\p{scx=Taml}\p{scx=Telu}\p{scx=Knda}\p{scx=Mlym}\p{scx=Sinh}]]`;
const ORDINARY = String.raw`\r\n|\p{Extended_Pictographic}[\uFE0E\uFE0F](?!\u200D)|\p{RGI_Emoji}|(?<=${JOINING})[\u200C\u200D](?=${JOINING})`;
const ORDINARY_OR_INVISIBLE = new RegExp(`${ORDINARY}|(${INVISIBLE.source})`, "gv");

/** The text, with each invisible character as a label that no typed text can imitate. */
function spellOut(text) {
  if (!INVISIBLE.test(text)) return [text];
  const parts = [];
  let end = 0;
  for (const { 1: character, index } of text.matchAll(ORDINARY_OR_INVISIBLE)) {
    if (!character) continue;
    const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    parts.push(text.slice(end, index), h("span.invisible", { title: "An invisible character" }, `U+${code}`));
    end = index + character.length;
  }
  return [...parts, text.slice(end)];
}

function fragment(children) {
  const result = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) result.append(child);
    else if (child || child === 0) spellOut(String(child)).forEach((part) => result.append(part));
  }
  return result;
}

/** `h("a.quiet", {href}, "text")`. Children that are false, null or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.append(fragment(children));
  return Object.assign(element, properties);
}

export const fill = (element, ...children) => element.replaceChildren(fragment(children));

/**
 * Like `fill`, but an element that is already there stays, with its focus, scroll position and typed text.
 * Elements are paired by their `key`, or else by tag and class, in order. One with `keep` is left just as it is.
 */
export const patch = (element, ...children) => patchChildren(element, fragment(children));

const identity = (node) => node.key ?? `${node.nodeName}.${node.className}`;

function patchChildren(element, model) {
  const unused = Map.groupBy(element.childNodes, identity);
  const wanted = [...model.childNodes].map((node) => {
    const present = unused.get(identity(node))?.shift();
    return present ? patchNode(present, node) : node;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
}

const SET_IN_USE = ["open", "aria-busy"];
const HANDLERS = ["onclick", "oninput"];

function patchNode(node, model) {
  if (node instanceof Text && node.data !== model.data) node.data = model.data;
  if (node instanceof Text || model.keep) return node;
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (value === node.getAttribute(name) || SET_IN_USE.includes(name)) continue;
    if (value === null) node.removeAttribute(name);
    else if (name === "style") node.style = value;
    else node.setAttribute(name, value);
  }
  for (const name of HANDLERS) node[name] = model[name];
  patchChildren(node, model);
  return node;
}
