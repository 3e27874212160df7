// Each seat's health, quota and answers, and why it loses.

import { link } from "../address.js";
import { post } from "../api.js";
import { h } from "../dom.js";
import { count, dotted, moment, plural, share, until, words } from "../format.js";
import { change, keep } from "../state.js";
import { badge, bar, capsOf, empty, facts, failure, meter, prose, seatState } from "../widgets.js";
import { capMeters } from "./spend.js";

export function seatsView({ status, refresh }) {
  const { seats } = status;
  const most = Math.max(...seats.map((seat) => seat.losses[0]?.count ?? 0)); // one scale, so that seats compare
  return h("div.page", null,
    h("header", null, h("h1", null, "Seats"), h("p.faint", null, "Health and quota as this node knows them. Answers and losses cover the last 24 hours.")),
    seats.length
      ? h("div.seats", null, seats.map((seat) => card(seat, most, status, refresh)))
      : empty("No seats", h("p", null, prose("Add one under `models` in the config."))));
}

function card(seat, most, status, refresh) {
  const { name, live } = seat;
  const { now } = status;
  const caps = capsOf(seat, status);
  const traits = [seat.provider, seat.host_tools && "host tools", seat.private && "private", seat.priced && "priced"];
  return h("article.card.seat", { key: name },
    h("header", null, h("h2", null, h("a", { href: link("requests", { seat: name }), title: "Show its requests" }, name)), badge(seatState(seat, status))),
    h("ul.chips", null, traits.filter(Boolean).map((trait) => h("li.chip.quiet", null, trait))),
    live.failing && h("p.alert.bad.failing", null, h("strong", null, words(live.cause) ?? "failing"), live.failure),
    cooldowns(seat, now, refresh),
    live.key_problem && h("p.alert.warn", null, prose(live.key_problem)),
    live.key_problems?.map((p) => h("p.alert.warn", null, h("strong", null, holder(p)), " ", prose(p.problem))),
    facts([
      ["Attempts", count(live.attempts)],
      ["Error rate", live.attempts ? `${Math.round(live.error_rate_pct)}%` : "–"],
      ["Open now", count(live.in_flight) + (seat.max_concurrency ? ` of ${seat.max_concurrency}` : "")],
    ]),
    live.quota && quota(seat, now),
    caps && section("caps", "Caps", null, h("ul.meters", null, capMeters(caps, "Spent"))),
    seat.answers?.judged > 0 && answers(seat),
    losses(seat, most));
}

const holder = ({ key, login }) => (key && `key ${key}`) || (login && `login ${login}`);

const section = (kind, title, aside, content) => h(`section.${kind}`, null, h("div.section-head", null, h("h3", null, title), aside), content);

function cooldowns({ name, live }, now, refresh) {
  const ending = keep(`ending ${name}`, () => ({ endedAt: null, error: null }));
  if (!live.cooldowns) {
    ending.error = null;
    // The button that had the focus has gone.
    return ending.endedAt && !live.failing &&
      h("p.alert.good", { role: "status", tabindex: "-1", made: (notice) => notice.focus() }, `Its cooldown was ended at ${moment(ending.endedAt)}.`);
  }
  ending.endedAt = null;

  async function onclick() {
    const error = await post("end-cooldown", { seat: name }).then(() => null, (e) => e);
    await refresh();
    change(ending, { endedAt: error ? null : now, error });
  }

  return [
    h(`div.alert.cooldown.${live.healthy ? "warn" : "bad"}`, null,
      h("ul", null,
        live.cooldowns.map((c) => h("li", null, h("strong", null, words(c.cause)), dotted(c.model, holder(c), `${until(c.until, now)} left`))),
        live.failure && h("li.faint", null, `after ${live.failure}`)),
      h("button", { type: "button", "aria-label": `End cooldown of ${name}`, onclick }, "End cooldown")),
    ending.error && failure(ending.error),
  ];
}

function quota({ live, quota_ceiling_pct: ceiling }, now) {
  return section("quota", "Quota used", ceiling && h("small", null, `ceiling ${ceiling}%`), h("ul.meters", null, live.quota.map((w) => {
    let tone = w.used_pct > 90 ? "warn" : "info";
    if (w.used_pct >= (ceiling ?? 100)) tone = "bad";
    return meter(dotted(holder(w), w.window), w.resets_at && `resets ${moment(w.resets_at)}, in ${until(w.resets_at, now)}`,
      h("strong", null, `${Math.round(w.used_pct)}%`), bar([{ tone, value: Math.min(w.used_pct, 100) }], 100));
  })));
}

function answers({ name, answers: counts }) {
  const figure = (part) => (counts[part]
    ? h("a", { href: link("requests", { seat: name, part }), title: `Show the ${count(counts[part])}` }, share(counts[part], counts.judged))
    : "0%");
  return section("answers", plural(counts.judged, "answer"), h("a", { href: link("requests", { seat: name, part: "won" }) }, "Show wins"),
    facts([["Mended", figure("mended")], ["Doubted", figure("doubted")], ["Flawed", figure("flawed")]]));
}

function losses({ name, losses: list }, most) {
  if (!list.length) return h("section.losses", null, h("p.faint", null, "It has not lost a request."));
  return section("losses", "Why it lost", h("a", { href: link("requests", { seat: name, part: "lost" }) }, "Show losses"),
    h("ul", null, list.map(({ reason, count: n }) => h("li", { key: reason },
      h("a", { href: link("requests", { seat: name, reason }) }, h("code", null, reason)), bar([{ tone: "warn", value: n }], most), h("span", null, count(n))))));
}
