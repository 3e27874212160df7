// Traffic by outcome, why requests left their seats, and spend.

import { link } from "../address.js";
import { read } from "../api.js";
import { columnChart, largest } from "../columns.js";
import { h } from "../dom.js";
import { compact, count, day, minute, sum } from "../format.js";
import { keep } from "../state.js";
import { bar, empty, loaded, meter, verdicts } from "../widgets.js";
import { againstCaps, byAgent, byDay } from "./spend.js";

const WINDOWS = new Map([["15m", "15 min"], ["1h", "1 hour"], ["24h", "24 hours"], ["7d", "7 days"]]);

export function chartsView({ parameters, status }) {
  // If the daemon has just started, a longer period would be mostly empty.
  const usual = keep("period", () => (Date.parse(status.now) - Date.parse(status.started) < 15 * 60_000 ? "15m" : "1h"));
  const period = WINDOWS.has(parameters.window) ? parameters.window : usual;
  const traffic = read("traffic", { window: period }, 3_000);
  const spend = read("spend", {}, 3_000);
  const card = (kind, title, about, content) => h(`section.card.chart.${kind}`, null, h("h2", null, title), h("p.faint", null, about), content);
  return h("div.page", null,
    h("header.with-controls", null, h("h1", null, "Traffic"),
      h("div.segments", { role: "group", "aria-label": "Period" }, [...WINDOWS].map(([window, label]) =>
        h("a", { href: link("charts", { window }), "aria-current": window === period && "true" }, label)))),
    h("div.charts", null,
      h("div.stack", null,
        card("outcomes", "Requests by outcome", "On this node.", loaded(traffic, ({ periods }) => byOutcome(periods, period))),
        card("diverts", "Diverts over time", "Every rung that lost, by its reason.", loaded(traffic, ({ periods }) => overTime(periods, period)))),
      card("reasons", "Diverts by reason", "Whether or not another seat then answered.", loaded(traffic, byReason))),
    h("header", null, h("h1", null, "Spend")),
    h("div.charts", null,
      card("days", "By day and seat", "The last 14 days, which turn at midnight UTC.", loaded(spend, byDay)),
      card("caps", "Against caps", "Of agents, teams and seats. The paler part is reserved for open requests.", againstCaps(status)),
      card("agents", "Today by agent", "Listed in the config or not.", loaded(spend, byAgent))));
}

function timeChart(name, periods, period, series, values) {
  // Over a week, only a day's first column is labelled.
  const label = ({ start }, i) => (period === "7d" ? i > 0 && day(start) !== day(periods[i - 1].start) && day(start) : minute(start));
  const columns = periods.map((p, i) => ({ label: label(p, i), title: `From ${day(p.start)}, ${minute(p.start)}`, values: values[i] }));
  return columnChart(name, { series, columns, format: count, axis: compact });
}

function byOutcome(periods, period) {
  const names = Object.keys(verdicts).filter((name) => periods.some((p) => p.verdicts[name]));
  if (!names.length) return empty("No requests in this period", h("p", null, "They are counted here as they end."));
  const values = periods.map((p) => names.map((name) => p.verdicts[name] ?? 0));
  return timeChart("Requests by outcome", periods, period, names.map((name) => verdicts[name]), values);
}

function overTime(periods, period) {
  const { series, values } = largest(periods.map((p) => p.reasons));
  return series.length ? timeChart("Diverts over time", periods, period, series, values) : h("p.faint", null, "There were none.");
}

/** Says between which columns a reason was counted. Only one that is in the last column is still going on. */
function during(periods, reason) {
  const edge = ({ start }) => `${day(start) === day(periods.at(-1).start) ? "" : `${day(start)}, `}${minute(start)}`;
  const first = periods.find((p) => p.reasons[reason]);
  const after = periods[periods.findLastIndex((p) => p.reasons[reason]) + 1];
  return first && (after ? `${edge(first)} to ${edge(after)} · ` : `since ${edge(first)} · `);
}

function byReason({ losses, periods }) {
  if (!losses.length) return empty("No seat lost in this period", h("p", null, "When one is skipped or fails, the reason is counted here."));
  const groups = [...Map.groupBy(losses, (loss) => loss.reason)]
    .map(([reason, seats]) => ({ reason, seats, total: sum(seats.map((s) => s.count)) }))
    .sort((a, b) => b.total - a.total);
  return h("ul.meters", null, groups.map(({ reason, seats, total }) => meter(
    h("a", { href: link("requests", { reason }) }, h("code", null, reason)),
    [during(periods, reason), seats.map(({ seat }, i) => [i > 0 && ", ", h("a", { href: link("requests", { seat, reason }) }, seat)])],
    h("strong", null, count(total)),
    bar(seats.map((s, i) => ({ tone: i % 2 ? "warn.pale" : "warn", value: s.count, title: `${s.seat}: ${count(s.count)}` })), groups[0].total))));
}
