// The live list of requests, beside the story of the one that is open.

import { get, poll, query } from "../api.js";
import { h, patch } from "../dom.js";
import { Feed } from "../feed.js";
import { empty, failure, prose } from "../widgets.js";
import { filterBar } from "./filters.js";
import { overview } from "./overview.js";
import { requestList } from "./request-list.js";
import { story } from "./story.js";

const TROUBLE = ["diverted", "failed", "cut"];

export function requestsView({ signal }) {
  let filter = null;
  let feed = null;
  let chosen = ""; // the id in the address
  let opened = ""; // the id in the pane, which with none chosen is the last trouble

  const link = (id) => `#/requests${id ? `/${encodeURIComponent(id)}` : ""}${query(filter)}`;
  const summary = overview(signal);
  const filters = filterBar((next) => (location.hash = `#/requests${query(next)}`));
  const list = requestList();
  const foot = h("div.list-foot");
  const back = h("a.back", null, "← All requests");
  const body = h("div");
  const pane = h("section.card.pane", { "aria-label": "The request's story", tabindex: "0", onkeydown }, back, body);
  const split = h("div.split", null, h("section.card.feed", { "aria-label": "Requests" }, filters.element, h("div.scroll", null, list.element, foot)), pane);

  function onkeydown(event) {
    if (event.key !== "Escape") return;
    if (list.element.offsetParent) list.focus(opened);
    else back.click();
  }

  async function load(step) {
    const loading = feed;
    const error = await loading[step]().catch((e) => e);
    if (loading === feed) draw(error);
  }

  function draw(error) {
    const { requests, hasOlder } = feed;
    if (!opened && requests.length) open((requests.find((r) => TROUBLE.includes(r.verdict)) ?? requests[0]).id);
    split.classList.toggle("alone", !opened);
    filters.offerAgents(requests.map((r) => r.agent));
    list.show(requests, link, opened);
    if (error) patch(foot, error.status > 0 && failure(error));
    else if (!requests.length) patch(foot, nothingYet(filter));
    else patch(foot, hasOlder && h("button", { type: "button", onclick: () => load("loadOlder") }, "Show older"));
  }

  async function open(id) {
    if (id === opened) return;
    opened = id;
    const content = await get(`requests/${encodeURIComponent(id)}`).then(story, failure);
    if (id !== opened) return;
    body.replaceChildren(content);
    pane.scrollTop = 0;
  }

  function onRoute({ id, parameters: { agent, seat, outcome } }) {
    const was = chosen;
    const refiltered = !filter || query(filter) !== query({ agent, seat, outcome });
    chosen = id;
    if (refiltered) {
      filter = { agent, seat, outcome };
      feed = new Feed(filter);
      opened = "";
      filters.set(filter);
      load("loadNewer");
    }
    if (chosen) open(chosen);
    back.href = link("");
    element.classList.toggle("reading", Boolean(chosen));
    if (!refiltered) draw();
    // On a narrow screen the story takes the list's place, so the focus has to follow.
    if (chosen && !list.element.offsetParent) {
      pane.focus({ preventScroll: true });
      scrollTo(0, 0);
    } else if (was && !chosen && !refiltered) list.focus(was);
  }

  function onStatus(status) {
    summary.onStatus(status);
    filters.offerSeats(status.seats.map((seat) => seat.name));
    filters.offerAgents((status.allowances ?? []).map((a) => a.name).filter((name) => name !== "default"));
  }

  const element = h("div.requests", null, h("h1.unseen", null, "Requests"), summary.element, split);
  poll(signal, 1_000, async () => feed && filters.live && load("loadNewer"));
  return { element, onRoute, onStatus };
}

function nothingYet(filter) {
  if (query(filter)) return empty("No request matches", h("p", null, h("a", { href: "#/requests" }, "Clear the filters"), " to see them all."));
  return empty("No requests yet",
    h("p", null, "Point a client at this proxy. Each request shows here as it ends, with every seat that it tried."),
    h("pre", null, `ANTHROPIC_BASE_URL=${location.origin} claude`),
    h("p", null, prose("`proxyd run claude` does that for you. To see a route without sending anything, "), h("a", { href: "#/try" }, "try one"), "."));
}
