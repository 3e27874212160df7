// Small pieces that several views share.

import { h, svg } from "./dom.js";

/** The outcomes of a request, each with its label and the class that colours it. */
export const verdicts = {
  answered: { label: "Answered", tone: "good" },
  diverted: { label: "Diverted", tone: "warn" },
  failed: { label: "Failed", tone: "bad" },
  cut: { label: "Cut short", tone: "odd" },
  cancelled: { label: "Cancelled", tone: "quiet" },
  refused: { label: "Refused", tone: "info" },
};

/** The fates of a rung. Each has a shape as well as a colour. */
export const fates = {
  seated: { label: "Seated", tone: "good", path: "M4 8.5l2.7 2.7L12 5.5" },
  skipped: { label: "Skipped", tone: "warn", path: "M3 10.5a5 5 0 0 1 9.5-1.5M13 5.5V9.5H9" },
  failed: { label: "Failed", tone: "bad", path: "M5 5l6 6M11 5l-6 6" },
  abandoned: { label: "Abandoned", tone: "quiet", path: "M4.5 8h7" },
  unreached: { label: "Not reached", tone: "quiet", path: "M4.5 8h7" },
};

export const icon = (path) => svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: path }));

export const badge = ({ label, tone }) => h(`span.badge.${tone}`, null, label);

export const empty = (title, ...help) => h("div.empty", null, h("h2", null, title), help);

export const failure = (error) => h("p.alert.bad", { role: "alert" }, error.message);

export const field = (label, control, hint) =>
  h("label.field", null, h("span", null, label), control, hint && h("small", null, hint));

/** Lists [term, value] pairs, leaving out those with no value. */
export const facts = (pairs) =>
  h("dl.facts", null, pairs.filter(([, value]) => value).map(([term, value]) => h("div", null, h("dt", null, term), h("dd", null, value))));

/** Sets the `quoted` parts of a sentence as code. */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", null, part) : part));

/** Draws a horizontal bar of parts, each {tone, value, title}, laid end to end on a track that stands for whole. */
export function bar(parts, whole, offset = 0) {
  const percent = (value) => `${whole > 0 ? (100 * value) / whole : 0}%`;
  const rects = parts.map(({ tone, value, title }) => {
    // A part too small to see is drawn just large enough.
    const width = value > 0 ? Math.max(value, whole / 200) : 0;
    const rect = svg(`rect.${tone}`, { x: percent(offset), width: percent(width), height: "100%" }, title && svg("title", null, title));
    offset += value;
    return rect;
  });
  return svg("svg.bar", { "aria-hidden": "true" }, rects);
}
