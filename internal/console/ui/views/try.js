// Shows the plan for a made-up request. Nothing is dialled or spent.

import { address, link } from "../address.js";
import { post, query, read } from "../api.js";
import { h } from "../dom.js";
import { keep, redraw, watch } from "../state.js";
import { empty, failure, field, loaded } from "../widgets.js";
import { story } from "./story.js";

const SIGNALS = [
  ["x-sanctum-tool-owner", "client", "The caller runs its own tools"],
  ["x-sanctum-no-fallback", "1", "The named seat or an error"],
  ["x-sanctum-private", "1", "Private seats only"],
];

const EXAMPLES = [["None", ""], ["Claude Code's", "Bash, Read, Edit"], ["A notebook's", "Bash, ipython"]];

export function tryView({ parameters, status }) {
  const draft = keep("draft", () => ({ edited: false }));
  const known = read("agents", {}, 10_000);
  return h("div.page", null,
    h("header", null, h("h1", null, "Try it"), h("p.faint", null, "The route that a request would take right now. Nothing is dialled or spent.")),
    loaded(known, ({ names, needs_key: needsKey, key_holders: holders }) => {
      const models = status.models.filter((name) => !name.includes("*"));
      // The form is the address, so that Back and a shared link bring it up again.
      const asked = draft.edited || query(parameters) ? parameters : { model: models[0], agent: needsKey ? holders[0] : "" };
      return h("div.try", null,
        form(draft, asked, models, needsKey ? holders : names),
        h("section.card.pane", { "aria-live": "polite", "aria-label": "The plan" }, plan(asked)));
    }));
}

function plan(asked) {
  const question = {
    model: asked.model?.trim(),
    tools: asked.tools?.split(/[\s,]+/).filter(Boolean),
    agent: asked.agent?.trim(),
    headers: Object.fromEntries(SIGNALS.filter(([name]) => asked[name]).map(([name, value]) => [name, value])),
  };
  if (!question.model) return empty("Which seat would answer?", h("p", null, "Name a model to see its ladder."));
  const answer = watch(`plan ${JSON.stringify(question)}`, () => post("explain", question), 2_000);
  // An unknown model is an answer, not an outage.
  return [400, 404].includes(answer.error?.status) ? failure(answer.error) : loaded(answer, story);
}

function form(draft, asked, models, agents) {
  function save(element, more) {
    if (address().view !== "try") return; // a field that is being removed still reports its change
    draft.edited = true;
    history.replaceState(null, "", link("try", { ...Object.fromEntries(new FormData(element)), ...more }));
  }

  function ask(element, more) {
    save(element, more);
    redraw();
  }

  function onsubmit(event) {
    event.preventDefault();
    ask(event.target);
    event.target.nextSibling.scrollIntoView({ block: "nearest" }); // on a phone the plan is below the form
  }

  const input = (name, more) => h("input", { name, value: asked[name] ?? "", autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...more });
  const choices = (id, names) => h("datalist", { id }, names.map((value) => h("option", { value })));
  return h("form.card.form", { onsubmit, oninput: (event) => save(event.currentTarget), onchange: (event) => ask(event.currentTarget) },
    field("Model", input("model", { list: "models", required: true })), choices("models", models),
    field("Tools", input("tools", { placeholder: "none" }), "Names, separated by commas or spaces."),
    h("div.examples", { role: "group", "aria-label": "Example tools" }, EXAMPLES.map(([label, tools]) =>
      h("button.small", { type: "button", onclick: (event) => ask(event.target.form, { tools }) }, label))),
    field("Agent", input("agent", { list: "agents", placeholder: "unknown" }), "Its key, caps and settings apply."), choices("agents", agents),
    h("fieldset", null, h("legend", null, "Headers"), SIGNALS.map(([name, value, meaning]) =>
      h("label.check", null, h("input", { type: "checkbox", name, checked: Boolean(asked[name]) }), h("span", null, meaning, h("small", null, `${name}: ${value}`))))),
    h("button.primary", { type: "submit" }, "Show the plan"));
}
