// Asks for the admin key.

import { key } from "../api.js";
import { h, patch } from "../dom.js";
import { failure, field, prose } from "../widgets.js";

export function lockView({ refresh }) {
  const input = h("input", { id: "key", type: "password", autocomplete: "current-password", required: true });
  const message = h("div");

  function onsubmit(event) {
    event.preventDefault();
    const value = input.value.trim();
    if (!/^[ -~]+$/.test(value)) return patch(message, failure({ message: "That is not a key: a key is printable ASCII." }));
    key.set(value);
    refresh();
  }

  return {
    element: h("form.card.form.lock", { onsubmit },
      h("h1", null, "This console needs an admin key"),
      h("p.faint", null, prose("Use the key of an agent that has `admin: true` in the config. It stays in this tab, and goes only to proxyd.")),
      field("Admin key", input),
      message,
      h("button.primary", { type: "submit" }, "Open the console")),
    onRefusal(error) {
      patch(message, error && failure(error.status === 401 ? { message: "No agent has that key." } : error));
      input.focus();
      input.select();
    },
  };
}
