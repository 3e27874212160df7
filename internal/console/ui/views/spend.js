// Spend by day, and against each cap.

import { get, poll } from "../api.js";
import { columnChart } from "../columns.js";
import { h, patch } from "../dom.js";
import { day, money, plural, sum } from "../format.js";
import { badge, bar, empty, failure, prose } from "../widgets.js";

const TONES = ["info", "teal", "odd", "warn", "good"];

export function spendCards(signal) {
  const chart = columnChart("Spend by day", signal);
  const notice = h("div");
  const caps = h("div");

  poll(signal, 5_000, async () => {
    const report = await get("spend").catch((error) => error);
    if (report instanceof Error) return patch(notice, report.status > 0 && failure(report));
    const data = spendData(report.days);
    chart.element.hidden = !data.series.length;
    patch(notice, !data.series.length && empty("Nothing spent", h("p", null, prose("A seat with no `price` counts as free."))));
    chart.show(data);
  });

  return { days: [notice, chart.element], caps, onStatus: ({ allowances }) => patch(caps, againstCaps(allowances)) };
}

/** Gives the dearest seats a series each, and the rest one together. */
function spendData(days) {
  const costs = days.map((d) => new Map(Object.entries(d.seats)));
  const total = (seat) => sum(costs.map((cost) => cost.get(seat) ?? 0));
  const seats = [...new Set(costs.flatMap((cost) => [...cost.keys()]))].sort((a, b) => total(b) - total(a));
  const series = seats.slice(0, TONES.length).map((seat, i) => ({ label: seat, tone: TONES[i], seats: [seat] }));
  if (seats.length > TONES.length) series.push({ label: "Others", tone: "quiet", seats: seats.slice(TONES.length) });
  return {
    series,
    columns: days.map((d, i) => ({
      label: day(d.day, "UTC"),
      title: day(d.day, "UTC"),
      values: series.map((s) => sum(s.seats.map((seat) => costs[i].get(seat) ?? 0))),
    })),
    format: money,
    axis: (micros) => money(micros).replace(/\.00$/, ""),
  };
}

function againstCaps(allowances) {
  if (!allowances) return failure({ message: "The spend store cannot be read." });
  const anyCap = allowances.some((a) => a.daily_cap_micros != null || a.monthly_cap_micros != null);
  return [
    allowances.length > 0 && meters(allowances),
    !anyCap && empty("No caps", h("p", null, prose("Give an agent `daily_cap_usd` or `monthly_cap_usd` to limit what it can spend."))),
  ];
}

function meters(allowances) {
  return h("ul.meters", null, allowances.map((a) => {
    const name = a.name === "default" ? "Other agents" : a.name;
    const capped = [["today", a.day_micros, a.daily_cap_micros], ["this month", a.month_micros, a.monthly_cap_micros]].filter(([, , cap]) => cap != null);
    if (capped.length) return capped.map(([period, spent, cap]) => meter(name, period, spent, a.reserved_micros, cap));
    return h("li", null, h("div.meter-head", null,
      h("span", null, name), h("span.meter-note", null, `today · ${plural(a.requests, "request")} · no cap`), h("strong", null, money(a.day_micros))));
  }));
}

function meter(name, period, spent, reserved, cap) {
  const reached = spent + reserved >= cap;
  let tone = spent + reserved >= cap * 0.8 ? "warn" : "info";
  if (reached) tone = "bad";
  return h("li", null,
    h("div.meter-head", null,
      h("span", null, name),
      h("span.meter-note", null, period, " ", reached && badge({ label: "Cap reached", tone })),
      h("span", null, h("strong", null, money(spent)), h("span.faint", null, ` of ${money(cap)}`))),
    bar([{ tone, value: spent }, { tone: `${tone}.pale`, value: reserved, title: `${money(reserved)} reserved` }], Math.max(cap, spent + reserved)));
}
