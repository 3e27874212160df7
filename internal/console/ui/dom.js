// Building and updating elements. Strings only ever become text nodes or attribute values.

/** Shows the characters that would hide or reorder the text around them. */
export function printable(text) {
  return text.replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : document.createTextNode(printable(String(child)))));
}

function fill(element, classes, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

/** Makes an HTML element from "tag.class.class". A function among the attributes is a listener, as in onclick. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, attributes, children);
}

/** Makes an SVG element, as h does. */
export function svg(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

/**
 * Gives parent these children, changing only what differs, so that a refresh keeps focus and selection.
 * An element that is kept keeps its listeners: one whose listener depends on its data needs a data-key.
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  wanted.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName || old.dataset?.key !== next.dataset?.key) old.replaceWith(next);
    else if (!old.isEqualNode(next)) morph(old, next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function morph(old, next) {
  if (old instanceof Text) {
    old.data = next.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patch(old, [...next.childNodes]);
}
