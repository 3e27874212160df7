// The rows of the list of requests. A row is made once, so new ones arriving do not disturb the focus.

import { h } from "../dom.js";
import { dotted, moment, money, span } from "../format.js";
import { badge, fates, icon, verdicts } from "../widgets.js";

export function requestList() {
  const element = h("ol.rows", { onkeydown });
  let rows = new Map();

  function onkeydown(event) {
    const item = event.target.closest("li");
    const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    focus(next);
  }

  // The list is one stop for the Tab key; the arrows move within it.
  function makeTabStop(item) {
    for (const other of element.children) other.firstChild.tabIndex = other === item ? 0 : -1;
  }

  function focus(item) {
    if (!item) return;
    makeTabStop(item);
    item.firstChild.focus();
  }

  function show(requests, link, openId) {
    const kept = new Map(requests.map((r) => [r.id, rows.get(r.id) ?? row(r)]));
    for (const [id, item] of rows) if (!kept.has(id)) item.remove();
    rows = kept;
    let place = element.firstChild;
    for (const [id, item] of rows) {
      if (item === place) place = place.nextSibling;
      else element.insertBefore(item, place);
      item.firstChild.href = link(id);
      item.firstChild.ariaCurrent = id === openId ? "true" : null;
    }
    makeTabStop(element.querySelector("li:focus-within") ?? rows.get(openId) ?? element.firstChild);
  }

  return { element, show, focus: (id) => focus(rows.get(id)) };
}

function row(request) {
  const { requested, seated, rungs } = request;
  const elsewhere = seated && seated !== requested && seated !== "none";
  const reasons = [...new Set(rungs.map((rung) => rung.reason).filter(Boolean))].join(", ");
  return h("li", null, h("a.row", null,
    badge(verdicts[request.verdict] ?? { label: request.verdict, tone: "quiet" }),
    h("span.row-route", null, requested || "(no model)", elsewhere && [h("span.faint", null, " → "), seated]),
    h("time.row-end", { datetime: request.time }, moment(request.time)),
    h("span.pips", null, rungs.slice(0, 5).map(pip), rungs.length > 5 && "…"),
    h("span.row-detail", null, dotted(request.agent, reasons, request.verdict === "refused" && `HTTP ${request.status}`)),
    h("span.row-end", null, dotted(request.cost_micros && money(request.cost_micros), span(request.duration_ms)))));
}

function pip({ seat, fate, reason }) {
  return h(`span.pip.${fates[fate].tone}`, { title: `${seat}: ${reason || fate}` }, icon(fates[fate].path));
}
