// Each seat's health, and why it loses.

import { post, query } from "../api.js";
import { h, patch } from "../dom.js";
import { count, seconds } from "../format.js";
import { badge, bar, empty, facts, failure, prose } from "../widgets.js";

export function seatsView({ refresh }) {
  const cards = h("div.seats");
  const outcome = h("div", { role: "status", tabindex: "-1" });

  async function endCooldown(seat) {
    try {
      const { ended } = await post("end-cooldown", { seat });
      patch(outcome, h("p.alert.good", null, ended ? `${seat} is no longer cooling: the next request will try it.` : `${seat} had already stopped cooling.`));
    } catch (error) {
      patch(outcome, failure(error));
    }
    outcome.focus(); // the button that had the focus is about to go
    await refresh();
  }

  return {
    element: h("div.page", null,
      h("header", null, h("h1", null, "Seats"), h("p.faint", null, "Health as this node has seen it since it started, and why each seat lost requests in the last 24 hours.")),
      outcome, cards),
    onStatus({ seats, now }) {
      const most = Math.max(...seats.map((seat) => seat.losses[0]?.count ?? 0)); // one scale, so that seats compare
      patch(cards, seats.length
        ? seats.map((seat) => card(seat, most, now, endCooldown))
        : empty("No seats", h("p", null, prose("Add one under `models` in the config."))));
    },
  };
}

function state(live) {
  if (!live.healthy) return { label: live.cooling_until ? "Cooling" : "Failing", tone: "bad" };
  if (live.key_problem) return { label: "No key", tone: "warn" };
  return live.attempts ? { label: "Ready", tone: "good" } : { label: "Untried", tone: "quiet" };
}

function card(seat, most, now, endCooldown) {
  const { name, live } = seat;
  const traits = [seat.provider, seat.host_tools && "host tools", seat.private && "private", seat.priced && "priced"];
  return h("article.card.seat", { "data-key": name },
    h("header", null, h("h2", null, h("a", { href: `#/requests${query({ seat: name })}`, title: "Show its requests" }, name)), badge(state(live))),
    h("ul.chips", null, traits.filter(Boolean).map((trait) => h("li.chip.quiet", null, trait))),
    facts([
      ["Attempts", count(live.attempts)],
      ["Error rate", live.attempts ? `${Math.round(live.error_rate_pct)}%` : "–"],
      ["Open now", count(live.in_flight) + (seat.max_concurrency ? ` of ${seat.max_concurrency}` : "")],
    ]),
    losses(seat.losses, most),
    live.key_problem && h("p.alert.warn", null, prose(live.key_problem)),
    !live.healthy && h("div.alert.bad.cooldown", null,
      h("span", null, h("strong", null, (live.cause ?? "failing").replaceAll("_", " ")), live.cooling_until && remaining(live.cooling_until, now)),
      h("button", { type: "button", "aria-label": `End cooldown of ${name}`, onclick: () => endCooldown(name) }, "End cooldown")));
}

// Both times are the daemon's, so the browser's clock may be wrong.
const remaining = (until, now) => `next try in ${seconds(Math.max(0, Date.parse(until) - Date.parse(now)) / 1_000)}`;

function losses(list, most) {
  if (!list.length) return h("p.faint.losses", null, "It has not lost a request.");
  return h("ul.losses", { "aria-label": "Why it lost" }, list.slice(0, 4).map(({ reason, count: n }) =>
    h("li", null, h("code", null, reason), bar([{ tone: "warn", value: n }], most), h("span", null, count(n)))));
}
