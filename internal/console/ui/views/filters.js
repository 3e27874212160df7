// The controls above the list of requests.

import { h } from "../dom.js";
import { verdicts } from "../widgets.js";

const MAX_OPTIONS = 200;

export function filterBar(onChange) {
  const menu = (name, all) => h("select", { name, "aria-label": `Filter by ${name}`, onchange }, h("option", { value: "" }, all));
  const menus = { agent: menu("agent", "All agents"), seat: menu("seat", "All seats"), outcome: menu("outcome", "All outcomes") };
  menus.outcome.append(...Object.entries(verdicts).map(([value, { label }]) => h("option", { value }, label)));
  const live = h("input", { type: "checkbox", name: "live", checked: true });

  function onchange() {
    onChange({ agent: menus.agent.value, seat: menus.seat.value, outcome: menus.outcome.value });
  }

  function offer(select, values, room = MAX_OPTIONS) {
    const known = new Set([...select.options].map((option) => option.value));
    for (const value of new Set(values)) {
      if (value && !known.has(value) && select.length < room) select.append(h("option", { value }, value));
    }
  }

  return {
    element: h("div.filters", null, Object.values(menus), h("label.check", null, live, "Live")),
    get live() {
      return live.checked;
    },
    offerAgents: (names) => offer(menus.agent, names),
    offerSeats: (names) => offer(menus.seat, names, Infinity),
    set(filter) {
      for (const [name, select] of Object.entries(menus)) {
        offer(select, [filter[name]], Infinity);
        select.value = filter[name] ?? "";
      }
    },
  };
}
