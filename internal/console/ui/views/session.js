// One conversation as its tasks, each with its seats and cost.

import { link } from "../address.js";
import { query } from "../api.js";
import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { count, dotted, moment, money, plural, sum } from "../format.js";
import { change, keep, watch } from "../state.js";
import { badge, empty, facts, loaded } from "../widgets.js";
import { rows } from "./rows.js";

const MOST = 5_000;

export function sessionView({ id: session, parameters: { agent } }) {
  const name = query({ agent, session });
  const feed = keep(`session${name}`, () => new Feed({ agent, session }, MOST));
  const loading = session ? watch(`tasks${name}`, () => loadAll(feed), 2_000) : { value: [] };
  return h("div.page", null,
    h("header", null, h("h1", null, "Session"), h("p.faint", null, h("code", null, session), agent && ` · ${agent}`, " · as this node saw it")),
    loaded(loading, (requests) => (requests.length
      ? tasks(requests, feed.hasOlder)
      : empty("No request of this session", h("p", null, "It may be on another node, or too old to be kept.")))));
}

async function loadAll(feed) {
  await feed.loadNewer();
  feed.letIn();
  while (feed.hasOlder && feed.requests.length < MOST) await feed.loadOlder();
  return feed.requests;
}

const cost = (list) => money(sum(list.map((item) => item.cost_micros ?? 0)));

function tasks(requests, partial) {
  const groups = [...Map.groupBy(requests.toReversed(), (r) => r.task ?? "")];
  const numbered = groups.filter(([id]) => id).map(([id]) => id);
  return [
    partial && h("p.alert.warn", null, `Only the last ${count(requests.length)} requests are counted.`),
    h("section.card.totals", null, facts([["Tasks", count(numbered.length)], ["Requests", count(requests.length)], ["Cost", cost(requests)]])),
    groups.map(([id, own]) => task(id, id ? `Task ${numbered.indexOf(id) + 1}` : "Outside any task", own)),
  ];
}

function task(id, title, requests) {
  const state = keep(`task ${id}`, () => ({ open: false }));
  const counted = (verdict) => requests.filter((r) => r.verdict === verdict).length;
  const trouble = [["diverted", "warn"], ["failed", "bad"], ["cut", "odd"]].filter(([verdict]) => counted(verdict));
  // A seat that lost may still have been paid.
  const seats = Map.groupBy(requests.flatMap((r) => r.rungs).filter((rung) => rung.fate === "seated" || rung.cost_micros), (rung) => rung.seat);
  return h("details.card.task", { key: id, ontoggle: (event) => change(state, { open: event.target.open }) },
    h("summary", null,
      h("div.task-head", null,
        h("h2", null, title),
        h("span.faint", null, dotted(moment(requests[0].time), plural(requests.length, "request"))),
        trouble.map(([verdict, tone]) => badge({ label: `${count(counted(verdict))} ${verdict}`, tone })),
        h("strong.task-cost", null, cost(requests))),
      h("ul.chips", null, [...seats].map(([seat, rungs]) => h("li.chip.info", null, `${seat} ×${rungs.length} · ${cost(rungs)}`)))),
    state.open && rows(requests, { href: (request) => link("requests", {}, request), who: (r) => r.kind !== "main" && r.kind }));
}
