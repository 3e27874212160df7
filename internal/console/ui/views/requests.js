// The live list of requests, beside the story of the one that is open.

import { link } from "../address.js";
import { query, read } from "../api.js";
import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { count } from "../format.js";
import { change, keep, redraw, watch } from "../state.js";
import { empty, failure, loaded, prose } from "../widgets.js";
import { filterBar } from "./filters.js";
import { overview } from "./overview.js";
import { rows } from "./rows.js";
import { story } from "./story.js";

const TROUBLE = ["diverted", "failed", "cut"];

const find = (selector) => document.querySelector(selector);

export function requestsView({ id: chosen, parameters: { agent, seat, part, reason, outcome }, status }) {
  const filter = { agent, seat, part, reason, outcome };
  const list = keep("list", () => ({ live: true, pointedAt: false, covered: false, pageScroll: 0 }));
  const shown = keep(`shown${query(filter)}`, () => ({ feed: new Feed(filter), opened: "", olderError: null }));
  const { feed } = shown;
  const loading = watch(`feed${query(filter)}`, () => feed.loadNewer().then(() => feed), 1_000);
  const agents = read("agents", {}, 10_000).value;

  if (!feed.requests.length || (list.live && !chosen && !list.pointedAt && !hasPlace())) feed.letIn();
  const { requests } = feed;
  // With none chosen, the pane keeps what it has, or starts with the last trouble.
  shown.opened = chosen || shown.opened || (requests.find((r) => TROUBLE.includes(r.verdict)) ?? requests[0])?.id;

  const names = {
    agents: [...new Set([...(agents?.names ?? []), ...requests.map((r) => r.agent)])].filter(Boolean).sort(),
    seats: status.seats.map((s) => s.name),
  };
  const href = (id) => link("requests", filter, id);
  // The button for new requests counts as the list, or it would vanish as the pointer reached it.
  function point({ pointerType, target }) {
    const pointedAt = pointerType === "mouse" && Boolean(target.closest(".scroll, .news"));
    if (pointedAt !== list.pointedAt) change(list, { pointedAt });
  }

  return h("div.requests", { "data-reading": Boolean(chosen) },
    h("h1.unseen", null, "Requests"),
    overview(status),
    h("div.split", { "data-alone": !shown.opened },
      h("section.card.feed", { "aria-label": "Requests", onpointermove: point, onpointerleave: point },
        filterBar(filter, names, list),
        h("div.news", null, feed.waiting > 0 && news(feed)),
        h("div.scroll", { key: query(filter) },
          rows(requests, { href, openId: shown.opened, who: (r) => r.agent }),
          h("div.list-foot", null, loaded(loading, () => (requests.length ? older(shown) : nothingYet(filter, agents)))))),
      shown.opened && pane(shown.opened, href(""))),
    follow(list, chosen));
}

/** Reports whether the reader has scrolled the list, or the page on a narrow screen, or has the focus on a row. */
function hasPlace() {
  const list = find(".scroll");
  return list && (list.scrollTop > 0 || list.getBoundingClientRect().top < find(".pinned").offsetHeight || list.contains(document.activeElement));
}

function news(feed) {
  function onclick() {
    feed.letIn();
    find(".scroll").scrollTop = 0;
    scrollTo(0, 0);
    redraw();
  }
  return h("button.primary", { type: "button", onclick }, `↑ ${count(feed.waiting)}${feed.overflowed ? "+" : ""} new`);
}

function older(shown) {
  const onclick = () => shown.feed.loadOlder().then(() => null, (error) => error).then((olderError) => change(shown, { olderError }));
  return [shown.olderError && failure(shown.olderError), shown.feed.hasOlder && h("button", { type: "button", onclick }, "Show older")];
}

function pane(id, back) {
  function onkeydown(event) {
    if (event.key !== "Escape") return;
    if (find(".feed").offsetParent) find(".row[aria-current]")?.focus();
    else location.hash = back;
  }
  return h("section.card.pane", { key: id, "aria-label": "The request's story", tabindex: "0", onkeydown },
    h("a.back", { href: back }, "← All requests"),
    loaded(read(`requests/${encodeURIComponent(id)}`, {}), story));
}

/** On a narrow screen a story takes the list's place, so the focus and the scroll have to follow it there and back. */
function follow(list, chosen) {
  if (!chosen) {
    return h("span.unseen", { key: "", made() {
      if (!list.covered) return;
      list.covered = false;
      find(".row[aria-current]")?.focus({ preventScroll: true });
      scrollTo(0, list.pageScroll);
    } });
  }
  if (find(".feed")?.offsetParent) list.pageScroll = scrollY;
  return h("span.unseen", { key: chosen, made() {
    list.covered = !find(".feed").offsetParent;
    if (!list.covered) return;
    find(".pane").focus({ preventScroll: true });
    scrollTo(0, 0);
  } });
}

function nothingYet(filter, agents) {
  if (query(filter)) return empty("No request matches", h("p", null, h("a", { href: "#/requests" }, "Clear the filters"), " to see them all."));
  return empty("No requests yet",
    h("p", null, "Point a client at this proxy. Each request shows here as it ends, with every seat that it tried."),
    h("pre", null, `ANTHROPIC_BASE_URL=${location.origin} ${agents?.needs_key ? "ANTHROPIC_AUTH_TOKEN=KEY " : ""}claude`),
    agents?.needs_key && h("p", null, prose("KEY is an agent's key. `proxyd keys add NAME` makes one.")),
    h("p", null, prose("`proxyd run claude` starts a client for you. To see a route without sending anything, "), h("a", { href: "#/try" }, "try one"), "."));
}
