// The controls above the list of requests.

import { link } from "../address.js";
import { h } from "../dom.js";
import { change } from "../state.js";
import { verdicts } from "../widgets.js";

const PARTS = [["won", "Won"], ["lost", "Lost"], ["mended", "Mended"], ["doubted", "Doubted"], ["flawed", "Flawed"]];

export function filterBar(filter, { agents, seats }, list) {
  function menu(name, all, options) {
    const value = filter[name] ?? "";
    const labels = new Map([["", all], ...options]);
    if (!labels.has(value)) labels.set(value, value);
    const onchange = (event) => (location.hash = link("requests", { ...filter, [name]: event.target.value }));
    return h("select", { name, value, onchange, "aria-label": `Filter by ${name}` }, [...labels].map(([v, label]) => h("option", { key: v, value: v }, label)));
  }

  function onsubmit(event) {
    event.preventDefault();
    const id = event.target.elements.request.value.trim().split(/[\s:]\s*/).at(-1); // a whole header line will do
    if (!id) return;
    event.target.reset();
    location.hash = link("requests", filter, id);
  }

  const named = (names) => names.map((name) => [name, name]);
  return h("div.filters", null,
    h("form.find", { role: "search", onsubmit },
      h("input", { name: "request", type: "search", placeholder: "Paste a request id", "aria-label": "Request id", autocomplete: "off", autocapitalize: "off", spellcheck: "false" }),
      filter.reason && h("a.chip.warn", { href: link("requests", { ...filter, reason: "" }), title: "Show any reason" }, filter.reason, " ×"),
      h("label.check", null, h("input", { type: "checkbox", name: "live", checked: list.live, onchange: (event) => change(list, { live: event.target.checked }) }), "Live")),
    menu("agent", "All agents", named(agents)),
    menu("outcome", "All outcomes", Object.entries(verdicts).map(([value, { label }]) => [value, label])),
    menu("seat", "All seats", named(seats)),
    menu("part", "Won or lost", PARTS));
}
