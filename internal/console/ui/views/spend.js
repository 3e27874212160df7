// Spend by day, by agent, and against each cap.

import { link } from "../address.js";
import { columnChart, largest } from "../columns.js";
import { h } from "../dom.js";
import { money, plural, utcDay } from "../format.js";
import { badge, bar, empty, failure, meter, prose } from "../widgets.js";

export function byDay({ days }) {
  const { series, values } = largest(days.map((d) => d.seats));
  if (!series.length) return empty("Nothing spent", h("p", null, prose("A seat with no `price` counts as free.")));
  return columnChart("Spend by day", {
    series,
    columns: days.map((d, i) => ({ label: utcDay(d.day), title: utcDay(d.day), values: values[i] })),
    format: money,
    axis: (micros) => money(micros).replace(/\.00$/, ""),
  });
}

export function byAgent({ agents }) {
  if (!agents.length) return h("p.faint", null, "No agent has made a request today.");
  return h("ul.meters", null, agents.map((a) => meter(
    h("a", { href: link("requests", { agent: a.name }) }, a.name), plural(a.requests, "request"), h("strong", null, money(a.day_micros)),
    a.day_micros > 0 && bar([{ tone: "teal", value: a.day_micros }], agents[0].day_micros))));
}

export function againstCaps({ allowances, caps = [] }) {
  if (!allowances) return failure({ message: "The spend store cannot be read." });
  const meters = [...allowances, ...caps].flatMap((c) => capMeters(c, owner(c)));
  if (meters.length) return h("ul.meters", null, meters);
  return empty("No caps", h("p", null, prose("Give an agent, a team or a seat `daily_cap_usd` or `monthly_cap_usd` to limit what it can spend.")));
}

const owner = ({ kind, name }) => (kind ? [h("span.faint", null, `${kind} `), name] : name.replace(/^default$/, "Unlisted agents"));

/** A meter for each cap that an agent, a team or a seat has. */
export const capMeters = (c, name) => [
  c.daily_cap_micros != null && capMeter(name, "today", c.day_micros, c.reserved_micros, c.daily_cap_micros),
  c.monthly_cap_micros != null && capMeter(name, "this month", c.month_micros, c.reserved_micros, c.monthly_cap_micros),
].filter(Boolean);

function capMeter(name, period, spent, reserved, cap) {
  const full = spent + reserved >= cap;
  let tone = spent + reserved >= cap * 0.8 ? "warn" : "info";
  if (spent >= cap) tone = "bad";
  return meter(
    name,
    [period, " ", full && badge({ label: spent >= cap ? "Cap reached" : "Full for now", tone })],
    [h("strong", null, money(spent)), h("span.faint", null, reserved > 0 && ` + ${money(reserved)} reserved`, ` of ${money(cap)}`)],
    bar([{ tone, value: spent }, { tone: `${tone}.pale`, value: reserved }], Math.max(cap, spent + reserved)));
}
