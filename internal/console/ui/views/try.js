// Shows the plan for a made-up request. Nothing is dialled or spent.

import { post } from "../api.js";
import { h, patch } from "../dom.js";
import { empty, failure, field } from "../widgets.js";
import { story } from "./story.js";

const SIGNALS = [
  ["x-sanctum-tool-owner", "client", "The caller runs its own tools"],
  ["x-sanctum-no-fallback", "1", "The named seat or an error"],
  ["x-sanctum-private", "1", "Private seats only"],
];

const EXAMPLES = [["None", ""], ["Claude Code's", "Bash, Read, Edit"], ["A notebook's", "Bash, ipython"]];

export function tryView() {
  const input = (name, more) => h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...more });
  const model = input("model", { list: "models", required: true });
  const tools = input("tools", { placeholder: "Bash, ipython" });
  const agent = input("agent", { list: "agents", placeholder: "unknown" });
  const models = h("datalist", { id: "models" });
  const agents = h("datalist", { id: "agents" });
  const boxes = SIGNALS.map(([name, value]) => h("input", { type: "checkbox", name, value }));
  const result = h("section.card.pane", { "aria-live": "polite", "aria-label": "The plan" },
    empty("Which seat would answer?", h("p", null, "Name a model to see its ladder.")));
  let asked = 0;
  let started = false;

  async function plan(event) {
    if (event?.type === "submit") event.preventDefault();
    if (!model.value.trim()) return;
    const turn = ++asked;
    const content = await post("explain", {
      model: model.value.trim(),
      tools: tools.value.split(/[\s,]+/).filter(Boolean),
      agent: agent.value.trim(),
      headers: Object.fromEntries(boxes.filter((box) => box.checked).map((box) => [box.name, box.value])),
    }).then(story, failure);
    if (turn !== asked) return;
    result.replaceChildren(content);
    if (event?.type === "submit") result.scrollIntoView({ block: "nearest" }); // on a phone it is below the form
  }

  function example([label, names]) {
    const onclick = () => {
      tools.value = names;
      plan();
    };
    return h("button.small", { type: "button", onclick }, label);
  }

  const form = h("form.card.form", { onsubmit: plan, onchange: plan },
    field("Model", model), models,
    field("Tools", tools, "Names, separated by commas or spaces."),
    h("div.examples", { role: "group", "aria-label": "Example tools" }, EXAMPLES.map(example)),
    field("Agent", agent, "Its caps and settings apply."), agents,
    h("fieldset", null, h("legend", null, "Headers"), SIGNALS.map(([name, value, meaning], i) =>
      h("label.check", null, boxes[i], h("span", null, meaning, h("small", null, `${name}: ${value}`))))),
    h("button.primary", { type: "submit" }, "Show the plan"));

  return {
    element: h("div.page", null,
      h("header", null, h("h1", null, "Try it"), h("p.faint", null, "The route that a request would take right now. Nothing is dialled or spent.")),
      h("div.try", null, form, result)),
    onStatus(status) {
      const options = (names) => names.map((value) => h("option", { value }));
      const exact = status.models.filter((name) => !name.includes("*"));
      patch(models, options(exact));
      patch(agents, options((status.allowances ?? []).map((a) => a.name)));
      if (started) return;
      started = true;
      model.value = exact[0] ?? "";
      plan();
    },
  };
}
