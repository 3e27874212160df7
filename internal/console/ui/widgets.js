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

/** Draws a resource in whichever state it is, with content(value) once it has one. */
export function loaded({ value, error }, content) {
  if (!value && !error) return h("p.loading", null, "Loading…");
  // The bar at the top already says when the daemon is out of reach.
  const notice = error && (!value || error.status > 0) &&
    h(`p.alert.${value || error.status === 404 ? "warn" : "bad"}`, { role: "alert" },
      error.message, " ", h("small", null, value ? "This may be out of date. Trying again…" : "Trying again…"));
  return [notice, value && content(value)];
}

export const verdictOf = (name) => verdicts[name] ?? { label: name, tone: "quiet" };

/** Returns a seat's own caps, with what counts against them, if it has any. */
export const capsOf = (seat, { caps }) => caps?.find(({ kind, name }) => kind === "seat" && name === seat.name);

/** How a seat stands, given the daemon's status. One that is `ready` can be expected to answer. */
export function seatState(seat, status) {
  const { live } = seat;
  const caps = capsOf(seat, status);
  if (!live.healthy) return { label: "Cooling", tone: "bad" };
  if (live.failing) return { label: "Failing", tone: "bad" };
  if (live.key_problem) return { label: "No key", tone: "warn" };
  if (live.over_ceiling) return { label: "Over its ceiling", tone: "warn" };
  if (caps && (caps.day_micros >= caps.daily_cap_micros || caps.month_micros >= caps.monthly_cap_micros)) return { label: "Cap reached", tone: "bad" };
  if (live.cooldowns) return { label: "Partly cooling", tone: "warn", ready: true };
  if (live.error_rate_pct === 100) return { label: "Unproven", tone: "warn" };
  return live.attempts ? { label: "Ready", tone: "good", ready: true } : { label: "Untried", tone: "quiet", ready: true };
}

/** A line of a list of meters: a name, a note and a figure, over any bar. */
export const meter = (name, note, figure, picture) =>
  h("li", null, h("div.meter-head", null, h("span.meter-name", null, name), h("span.meter-note", null, note), h("span.meter-figure", null, figure)), picture);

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
