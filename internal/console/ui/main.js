// The shell: which view shows, the daemon's status, and the key.

import { get, key, poll } from "./api.js";
import { h, patch } from "./dom.js";
import { dotted, plural } from "./format.js";
import { badge } from "./widgets.js";
import { chartsView } from "./views/charts.js";
import { lockView } from "./views/lock.js";
import { requestsView } from "./views/requests.js";
import { seatsView } from "./views/seats.js";
import { tryView } from "./views/try.js";

// A view is ({signal, refresh}) => {element, onRoute?, onStatus?}. The signal aborts when it is left.
const views = new Map([["requests", requestsView], ["seats", seatsView], ["charts", chartsView], ["try", tryView]]);

const states = {
  healthy: { label: "Healthy", tone: "good" },
  degraded: { label: "Degraded", tone: "warn" },
  down: { label: "Shutting down", tone: "bad" },
  unreachable: { label: "Unreachable", tone: "bad" },
};

const byId = (id) => document.getElementById(id);

let status = null; // null until the daemon has let us in
let shown = null;

/** Reads #/VIEW/ID?PARAMETERS. */
function route() {
  const [, name, id = "", search] = location.hash.match(/^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/) ?? [];
  return {
    name: views.has(name) ? name : "requests",
    id: new URLSearchParams(`id=${id}`).get("id"), // unlike decodeURIComponent, it takes a stray %
    parameters: Object.fromEntries(new URLSearchParams(search)),
  };
}

function mount(name, view) {
  if (shown?.name === name) return;
  shown?.leaving.abort();
  const leaving = new AbortController();
  shown = { name, leaving, ...view({ signal: leaving.signal, refresh }) };
  byId("view").replaceChildren(shown.element);
  scrollTo(0, 0);
  document.title = "proxyd";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · proxyd`;
  }
}

function navigate() {
  if (!status) return;
  const now = route();
  mount(now.name, views.get(now.name));
  shown.onStatus?.(status);
  shown.onRoute?.(now);
}

function alerts() {
  const titles = { config: "The config file is refused; the last good one is in use.", ledger: "Spend store:", journal: "Journal:" };
  const alert = (tone, title, text) => h(`p.alert.${tone}`, null, h("strong", null, title), " ", text);
  return [
    status.problems.filter((p) => p.part !== "seat").map((p) => alert("bad", titles[p.part], p.message)),
    status.restart_needed && alert("warn", "Restart proxyd to apply:", status.restart_needed.join(", ")),
    status.journal_dropped > 0 && alert("warn", "Journal:", `${plural(status.journal_dropped, "record")} lost to a full queue since the start.`),
  ];
}

function lock(error) {
  const refusal = (key.get() || error.status === 403) && error;
  key.forget();
  status = null;
  for (const id of ["health", "node", "alerts"]) patch(byId(id));
  byId("lock").hidden = true;
  mount("lock", lockView);
  shown.onRefusal(refusal);
}

async function refresh() {
  const first = !status;
  const offered = key.get();
  try {
    const answer = await get("status");
    if (offered !== key.get()) return;
    status = answer;
  } catch (error) {
    if (offered !== key.get()) return;
    if (error.needsKey) return lock(error);
    patch(byId("health"), badge(states.unreachable));
    patch(byId("alerts"), h("p.alert.bad", null, h("strong", null, error.message), " What you see may be out of date. The console keeps trying."));
    return;
  }
  patch(byId("health"), badge(states[status.status]));
  patch(byId("node"), dotted(status.node, status.build?.version));
  patch(byId("alerts"), alerts());
  byId("lock").hidden = !key.get();
  if (first) navigate();
  else shown.onStatus?.(status);
}

function setUpTheme() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("proxyd.theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    // Choosing the system's own theme goes back to following it.
    root.dataset.theme = next === system ? "" : next;
    localStorage.setItem("proxyd.theme", root.dataset.theme);
  });
}

setUpTheme();
addEventListener("hashchange", navigate);
byId("lock").addEventListener("click", () => {
  key.forget();
  location.reload();
});
poll(new AbortController().signal, 2_000, async () => shown?.name === "lock" || refresh());
