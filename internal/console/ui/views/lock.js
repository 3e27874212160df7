// Asks for the admin key.

import { key } from "../api.js";
import { h } from "../dom.js";
import { change } from "../state.js";
import { failure, field, prose } from "../widgets.js";

export function lockView(door, refresh) {
  function onsubmit(event) {
    event.preventDefault();
    const input = event.target.elements.key;
    const value = input.value.trim();
    input.select();
    if (!/^[ -~]+$/.test(value)) return change(door, { refusal: { message: "That is not a key: a key is printable ASCII." } });
    key.set(value);
    change(door, { refusal: null });
    refresh();
  }

  const { refusal } = door;
  return h("form.card.form.lock", { onsubmit },
    h("h1", null, "This console needs an admin key"),
    h("p.faint", null, prose("Use the key of an agent that has `admin: true` in the config. It stays in this tab, and goes only to proxyd.")),
    field("Admin key", h("input", { id: "key", type: "password", autocomplete: "current-password", required: true, made: (input) => input.focus() })),
    refusal && failure(refusal.status === 401 ? { message: "No agent has that key." } : refusal),
    h("button.primary", { type: "submit" }, "Open the console"));
}
