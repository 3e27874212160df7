// The figures above the list of requests.

import { read } from "../api.js";
import { h } from "../dom.js";
import { count, money, share, sum } from "../format.js";
import { seatState } from "../widgets.js";

export function overview(status) {
  const { seats, allowances } = status;
  const { value, error } = read("traffic", { window: "1h" }, 2_000);
  const periods = error?.status ? null : value?.periods; // a dash, rather than a count that has stopped
  const total = (name) => periods && sum(periods.map((p) => p.verdicts[name] ?? 0));
  const all = periods && sum(periods.flatMap((p) => Object.values(p.verdicts)));
  const [diverted, failed, cut] = ["diverted", "failed", "cut"].map(total);
  const ready = seats.filter((seat) => seatState(seat, status).ready).length;
  return h("div.tiles", null,
    tile("#/charts", "Requests", periods && count(all), "last hour"),
    tile("#/requests?outcome=diverted", "Diverted", periods && count(diverted), diverted > 0 && share(diverted, all), diverted && "warn"),
    tile("#/requests?outcome=failed", "Failed", periods && count(failed), cut ? `+ ${count(cut)} cut short` : failed > 0 && share(failed, all), failed && "bad"),
    tile("#/seats", "Seats ready", count(ready), `of ${seats.length}`, ready < seats.length && "warn"),
    tile("#/charts", "Spent today", allowances && money(sum(allowances.map((a) => a.day_micros))), "UTC"));
}

function tile(href, label, value, note, tone) {
  return h("a.card.tile", { href }, h("span.faint", null, label), h("span", null, h("strong", { class: tone || null }, value ?? "–"), h("small", null, note)));
}
