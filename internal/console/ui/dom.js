// Describing elements, and making the page match. Strings only ever become text nodes or attribute values.

/** Shows the characters that would hide or reorder the text around them. */
export function printable(text) {
  return text.replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);
}

const flatten = (children) =>
  children.flat(Infinity).filter((child) => child || child === 0).map((child) => (child.selector ? child : printable(String(child))));

/**
 * Describes an element as "tag.class.class". Among its attributes, a function is a listener, as in onclick;
 * `key` tells it from its siblings; and `made` is called with the element when it first enters the page.
 */
export function h(selector, attributes, ...children) {
  const { key, made, ...rest } = attributes ?? {};
  return { selector, key, made, attributes: rest, children: flatten(children) };
}

/** Describes an SVG element, as h does. */
export const svg = (...parts) => ({ ...h(...parts), namespace: "http://www.w3.org/2000/svg" });

const drawn = new WeakMap(); // for each element, {attributes, nodes} as last drawn

/** Gives parent these children. A node with the same selector and key is kept, and with it focus, selection and scroll. */
export function patch(parent, ...children) {
  const made = [];
  update(parent, h("", null, children), made);
  for (const call of made) call();
}

function update(element, { attributes, children }, made) {
  const old = drawn.get(element) ?? { attributes: {}, nodes: new Map() };
  if (attributes === old.attributes) return; // the very description that it was drawn from
  const nodes = new Map();
  const seen = new Map();
  for (const child of children) {
    const kind = `${child.selector ?? ""} ${child.key ?? ""}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    const name = `${seen.get(kind)} ${kind}`;
    const node = old.nodes.get(name) ?? create(child, made);
    nodes.set(name, node);
    if (child.selector) update(node, child, made);
    else if (node.data !== child) node.data = child;
  }
  for (const [name, node] of old.nodes) if (!nodes.has(name)) node.remove();
  let place = element.firstChild;
  for (const node of nodes.values()) {
    if (node === place) place = place.nextSibling;
    else element.insertBefore(node, place);
  }
  // Only what has changed is set, so that what someone is typing stays.
  for (const name of Object.keys({ ...old.attributes, ...attributes })) {
    if (attributes[name] !== old.attributes[name]) set(element, name, attributes[name]);
  }
  drawn.set(element, { attributes, nodes });
}

function create(child, made) {
  if (!child.selector) return document.createTextNode("");
  const [tag, ...classes] = child.selector.split(".");
  const element = child.namespace ? document.createElementNS(child.namespace, tag) : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (child.made) made.push(() => child.made(element));
  return element;
}

function set(element, name, value) {
  if (name.startsWith("on") || name === "checked" || name === "value") element[name] = value;
  else if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}
