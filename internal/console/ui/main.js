// The shell: the daemon's status, the key, and which view shows.

import { address } from "./address.js";
import { get, key } from "./api.js";
import { h, patch, svg } from "./dom.js";
import { dotted, moment, plural } from "./format.js";
import { keep, start, watch } from "./state.js";
import { badge, loaded } from "./widgets.js";
import { chartsView } from "./views/charts.js";
import { lockView } from "./views/lock.js";
import { requestsView } from "./views/requests.js";
import { seatsView } from "./views/seats.js";
import { sessionView } from "./views/session.js";
import { tryView } from "./views/try.js";

// A view is a function of {id, parameters, status, refresh}. The last asks for the status again.
const views = new Map([
  ["requests", { title: "Requests", draw: requestsView }],
  ["seats", { title: "Seats", draw: seatsView }],
  ["charts", { title: "Charts", draw: chartsView }],
  ["try", { title: "Try it", draw: tryView, resumes: true }],
  ["session", { title: "Session", draw: sessionView, under: "requests" }],
]);

const states = {
  healthy: { label: "Healthy", tone: "good" },
  degraded: { label: "Degraded", tone: "warn" },
  down: { label: "Shutting down", tone: "bad" },
};

async function loadStatus(door) {
  const offered = key.get();
  try {
    const status = await get("status");
    Object.assign(door, { locked: false, refusal: null });
    return status;
  } catch (error) {
    if (error.needsKey && offered === key.get()) {
      door.locked = true;
      if (offered || error.status === 403) door.refusal = error;
      key.forget();
    }
    throw error;
  }
}

function page() {
  const door = keep("door", () => ({ locked: false, refusal: null }));
  const daemon = watch("status", () => loadStatus(door), 2_000);
  const refresh = () => daemon.refresh();
  const status = door.locked ? null : daemon.value;
  const outage = outageOf(daemon);
  const { view: named, id, parameters } = address();
  const name = views.has(named) ? named : "requests";
  const view = views.get(name);
  document.title = `${view.title} · proxyd`;

  let content = loaded({}); // until the first answer
  if (door.locked) content = lockView(door, refresh);
  else if (status) content = view.draw({ id, parameters, status, refresh });
  else if (outage) content = null;
  return [
    h("div.pinned", null,
      topBar(name, status, outage ?? states[status?.status]),
      h("div", { id: "outage", role: "alert" }, outage && h("p.alert.bad", null,
        h("strong", null, outage.message), status && ` This is how things stood at ${moment(status.now)}.`, " The console keeps trying."))),
    h("div", { id: "alerts", role: "status" }, status && alerts(status)),
    h("main", { key: door.locked ? "lock" : name, class: status && outage && "stale", made: () => scrollTo(0, 0) }, content),
  ];
}

function outageOf({ error, late }) {
  if (error && !error.needsKey) return { label: "Unreachable", tone: "bad", message: error.message };
  return late ? { label: "Not answering", tone: "bad", message: "proxyd is slow to answer, or frozen." } : null;
}

function topBar(name, status, state) {
  const places = keep("places", () => new Map());
  if (views.get(name).resumes) places.set(name, location.hash);
  const current = views.get(name).under ?? name;
  return h("header.top", null,
    h("a.brand", { href: "#/requests" }, h("img", { src: "/ui/static/mark.svg", alt: "", width: 26, height: 26 }), "proxyd"),
    h("nav", { "aria-label": "Views" }, [...views].map(([to, { title, under }]) =>
      !under && h("a", { href: places.get(to) ?? `#/${to}`, "aria-current": to === current && "page" }, title))),
    h("div.top-end", null,
      h("span.faint", { id: "node" }, dotted(status?.node, status?.build?.version)),
      h("a", { id: "health", href: "#/seats" }, state && badge(state)),
      status && key.get() && h("button.small", { id: "lock", type: "button", onclick: forgetKey }, "Forget key"),
      h("button.bare", { id: "theme", type: "button", "aria-label": "Switch between light and dark", onclick: switchTheme },
        svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" },
          svg("circle", { cx: 8, cy: 8, r: 6 }), svg("path.solid", { d: "M8 2a6 6 0 0 1 0 12z" })))));
}

function alerts(status) {
  const titles = {
    config: "The config file is refused; the last good one is in use.", ledger: "Spend store:", journal: "Journal:", keys: "Issued keys:", memory: "Memory:",
  };
  const alert = (tone, title, text) => h(`p.alert.${tone}`, null, h("strong", null, title), " ", text);
  return [
    status.problems.filter((p) => p.part !== "seat").map((p) => alert("bad", titles[p.part], p.message)),
    status.restart_needed && alert("warn", "Restart proxyd to apply:", status.restart_needed.join(", ")),
    status.journal_dropped > 0 && alert("warn", "Journal:", `${plural(status.journal_dropped, "record")} lost to a full queue since the start.`),
  ];
}

function forgetKey() {
  key.forget();
  location.reload();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  // Choosing the system's own theme goes back to following it.
  dataset.theme = next === system ? "" : next;
  localStorage.setItem("proxyd.theme", dataset.theme);
}

start(() => patch(document.body, page()));
