// The figures above the list of requests.

import { get, poll } from "../api.js";
import { h, patch } from "../dom.js";
import { count, money, sum } from "../format.js";

export function overview(signal) {
  const element = h("div.tiles");
  let traffic = null;
  let status = null;

  function draw() {
    const total = (...names) => sum(traffic.periods.flatMap((p) => names.map((name) => p.verdicts[name] ?? 0)));
    const all = traffic && sum(traffic.periods.flatMap((p) => Object.values(p.verdicts)));
    const diverted = traffic && total("diverted");
    const failed = traffic && total("failed");
    const cut = traffic && total("cut");
    const ready = status?.seats.filter((seat) => seat.live.healthy && !seat.live.key_problem).length;
    patch(element,
      tile("#/charts", "Requests", traffic && count(all), "last hour"),
      tile("#/requests?outcome=diverted", "Diverted", traffic && count(diverted), share(diverted, all), diverted && "warn"),
      tile("#/requests?outcome=failed", "Failed", traffic && count(failed), cut ? `+ ${count(cut)} cut short` : share(failed, all), failed && "bad"),
      tile("#/seats", "Seats ready", status && count(ready), status && `of ${status.seats.length}`, ready < status?.seats.length && "warn"),
      tile("#/charts", "Spent today", status?.allowances && money(sum(status.allowances.map((a) => a.day_micros))), "UTC"));
  }

  poll(signal, 2_000, async () => {
    traffic = await get("traffic", { window: "1h" }).catch(() => null);
    draw();
  });
  return {
    element,
    onStatus(next) {
      status = next;
      draw();
    },
  };
}

function share(part, whole) {
  if (!part) return "";
  return part * 100 < whole ? "under 1%" : `${Math.round((100 * part) / whole)}%`;
}

function tile(href, label, value, note, tone) {
  return h("a.card.tile", { href }, h("span.faint", null, label), h("span", null, h("strong", { class: tone || null }, value ?? "–"), h("small", null, note)));
}
