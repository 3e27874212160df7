// Traffic by outcome, and why requests left their seats.

import { get, poll, query } from "../api.js";
import { columnChart } from "../columns.js";
import { h, patch } from "../dom.js";
import { compact, count, day, minute, sum } from "../format.js";
import { bar, empty, failure, verdicts } from "../widgets.js";
import { spendCards } from "./spend.js";

const WINDOWS = new Map([["15m", "15 min"], ["1h", "1 hour"], ["24h", "24 hours"], ["7d", "7 days"]]);

export function chartsView({ signal }) {
  let period = null;
  let young = false; // the daemon has just started, so a longer period would be mostly empty
  const picker = h("div.segments", { role: "group", "aria-label": "Period" });
  const chart = columnChart("Requests by outcome", signal);
  const notice = h("div");
  const reasons = h("div");
  const spend = spendCards(signal);

  async function load() {
    const asked = period;
    const traffic = await get("traffic", { window: asked }).catch((error) => error);
    if (asked !== period) return;
    if (traffic instanceof Error) return patch(notice, traffic.status > 0 && failure(traffic));
    const data = trafficData(traffic, period);
    chart.element.hidden = !data.series.length;
    patch(notice, !data.series.length && empty("No requests in this period", h("p", null, "They are counted here as they end.")));
    chart.show(data);
    patch(reasons, byReason(traffic.losses));
  }

  poll(signal, 5_000, async () => period && load());
  const card = (title, about, ...content) => h("section.card.chart", null, h("h2", null, title), h("p.faint", null, about), content);
  return {
    element: h("div.page", null,
      h("header.with-controls", null, h("h1", null, "Traffic"), picker),
      h("div.charts", null,
        card("Requests by outcome", "On this node.", notice, chart.element),
        card("Diverts by reason", "Every rung that lost, whether or not another seat then answered.", reasons)),
      h("header", null, h("h1", null, "Spend")),
      h("div.charts", null,
        card("By day and seat", "The last 14 days, which turn at midnight UTC.", spend.days),
        card("Against caps", "The paler part is reserved for requests still open.", spend.caps))),
    onStatus(status) {
      young = Date.parse(status.now) - Date.parse(status.started) < 15 * 60_000;
      spend.onStatus(status);
    },
    onRoute({ parameters }) {
      period = WINDOWS.has(parameters.window) ? parameters.window : young ? "15m" : "1h";
      patch(picker, [...WINDOWS].map(([value, label]) => h("a", { href: `#/charts?window=${value}`, "aria-current": value === period && "true" }, label)));
      load();
    },
  };
}

function trafficData({ periods }, period) {
  const names = Object.keys(verdicts).filter((name) => periods.some((p) => p.verdicts[name]));
  return {
    series: names.map((name) => verdicts[name]),
    columns: periods.map((p) => ({
      label: period === "7d" ? day(p.start) : minute(p.start),
      title: `From ${day(p.start)}, ${minute(p.start)}`,
      values: names.map((name) => p.verdicts[name] ?? 0),
    })),
    format: count,
    axis: compact,
  };
}

function byReason(losses) {
  if (!losses.length) return empty("No seat lost in this period", h("p", null, "When one is skipped or fails, the reason is counted here."));
  const groups = [...Map.groupBy(losses, (loss) => loss.reason)]
    .map(([reason, seats]) => ({ reason, seats, total: sum(seats.map((s) => s.count)) }))
    .sort((a, b) => b.total - a.total);
  return h("ul.meters", null, groups.map(({ reason, seats, total }) =>
    h("li", null,
      h("div.meter-head", null,
        h("code", null, reason),
        h("span.meter-note", null, seats.map(({ seat }, i) => [i > 0 && ", ", h("a", { href: `#/requests${query({ seat })}` }, seat)])),
        h("strong", null, count(total))),
      bar(seats.map((s, i) => ({ tone: i % 2 ? "warn.pale" : "warn", value: s.count, title: `${s.seat}: ${count(s.count)}` })), groups[0].total))));
}
