// Requests as rows.

import { h, printable } from "../dom.js";
import { dotted, moment, money, span } from "../format.js";
import { badge, fates, icon, verdictOf } from "../widgets.js";

const PIPS = 5;

/** The list is one stop for the Tab key, and the arrows move within it. `who` gives the start of a row's second line. */
export function rows(requests, { href, openId, who }) {
  const stop = requests.some((r) => r.id === openId) ? openId : requests[0]?.id;
  return h("ol.rows", { onkeydown }, requests.map((request) => h("li", { key: request.id },
    h("a.row", { href: href(request.id), "data-id": request.id, "aria-current": request.id === openId && "true", tabindex: request.id === stop ? 0 : -1 },
      cells(request, who(request))))));
}

function onkeydown(event) {
  const item = event.target.closest("li");
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.firstChild.focus();
}

const made = new WeakMap(); // a request never changes, and patch skips a description that it has drawn

function cells(request, who) {
  if (made.has(request)) return made.get(request);
  const { requested, rungs } = request;
  const seated = request.seated?.includes("*") ? rungs.at(-1).model : request.seated; // a pattern does not say what answered
  const elsewhere = seated && seated !== requested && seated !== "none";
  const reasons = [...new Set(rungs.map((rung) => rung.reason).filter(Boolean))].join(", ");
  const notes = dotted(reasons, request.mended && "mended", request.doubts && "doubted", request.verdict === "refused" && `HTTP ${request.status}`);
  made.set(request, [
    badge(verdictOf(request.verdict)),
    pair("row-route", requested || "(no model)", "→", elsewhere && seated),
    h("code.row-id", null, h("bdi", null, request.id)),
    h("time.row-end", { datetime: request.ended }, moment(request.ended)),
    h("span.pips", null, rungs.length > PIPS ? [rungs.slice(0, PIPS - 2).map(pip), "…", pip(rungs.at(-1))] : rungs.map(pip)),
    pair("row-detail", who, "·", notes),
    h("span.row-end.row-cost", null, dotted(request.cost_micros && money(request.cost_micros), span(request.duration_ms))),
  ]);
  return made.get(request);
}

/** Two texts that share a line. Each is clipped by itself, so that a long first never hides the second. */
function pair(name, first, mark, second) {
  const part = (text) => text && h("span.row-part", { title: printable(text) }, text);
  return h(`span.${name}`, null, part(first), first && second && h("span.faint", null, mark), part(second));
}

function pip({ seat, fate, reason }) {
  return h(`span.pip.${fates[fate].tone}`, { title: `${seat}: ${reason || fate}` }, icon(fates[fate].path));
}
