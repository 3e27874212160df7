// A record, or a plan, with its ladder drawn rung by rung.

import { h } from "../dom.js";
import { count, dotted, moment, money, plural, span, sum } from "../format.js";
import { badge, bar, facts, fates, icon, prose, verdicts } from "../widgets.js";

export function story({ record, story: told }) {
  const verdict = verdicts[told.verdict] ?? { label: told.verdict, tone: "quiet" };
  const plan = !record.id;
  const about = plan
    ? dotted(record.agent && `as ${record.agent}`, "nothing was dialled")
    : [h("code.request-id", null, record.id), " ", dotted(moment(record.time), record.dialect, record.stream && "streamed", `HTTP ${record.status}`)];
  return h("article.story", null,
    h("header", null,
      h("p.about", null, badge(plan ? { ...verdict, label: "Plan" } : verdict), h("span", null, about)),
      h("h2", null, told.headline)),
    record.rungs?.length > 0 && ladder(record, told.steps),
    told.notes.map((note) => h("p.alert.info", null, prose(note))),
    told.remedies.length > 0 && h("section.remedies", null, h("h3", null, "What to change"), h("ul", null, told.remedies.map((text) => h("li", null, prose(text))))),
    record.tools?.length > 0 && tools(record),
    record.dropped && section("Dropped or changed in translation", h("ul.chips", null, record.dropped.map((name) => h("li.chip.warn", null, name)))),
    record.rungs?.some((rung) => rung.dialled) && usage(record));
}

const section = (title, ...content) => h("section", null, h("h3", null, title), content);

function ladder(record, steps) {
  const times = record.rungs.map((rung) => rung.duration_ms ?? 0);
  const timed = times.filter(Boolean).length > 1;
  return h("ol.ladder", { "aria-label": "The ladder" }, record.rungs.map((rung, i) => {
    const fate = fates[steps[i].fate];
    const label = !record.id && steps[i].fate === "seated" ? "Would be seated" : fate.label;
    return h(`li.rung.${fate.tone}`, { "data-fate": steps[i].fate },
      h("span.rung-mark", null, icon(fate.path)),
      h("div.rung-body", null,
        h("div.rung-head", null,
          h("strong", null, rung.seat),
          h("span.rung-fate", null, label),
          rung.reason && h("code.chip", null, rung.reason),
          h("span.rung-time", null, rung.dialled ? span(times[i]) : record.id && "not dialled")),
        h("p", null, prose(steps[i].text)),
        h("p.rung-facts", null, rungFacts(rung)),
        timed && rung.dialled && bar([{ tone: fate.tone, value: times[i] }], sum(times), sum(times.slice(0, i)))));
  }));
}

function rungFacts(rung) {
  return dotted(
    rung.provider,
    rung.model !== rung.seat && rung.model,
    rung.status && `HTTP ${rung.status}`,
    rung.cause?.replaceAll("_", " "),
    rung.trimmed && "history trimmed",
    rung.cost_micros && money(rung.cost_micros),
    rung.until && `until ${moment(rung.until)}`);
}

/** Groups the tools by the rule that classed them, foreign ones first. */
function tools(record) {
  const groups = [["foreign", "warn"], ["safe", "quiet"]].flatMap(([kind, tone]) =>
    [...Map.groupBy(record.tools.filter((tool) => tool.class === kind), (tool) => tool.rule)].map(([rule, members]) =>
      h("div.tool-group", null,
        h("ul.chips", null, members.map((tool) => h(`li.chip.${tone}`, null, tool.name || "(no name)"))),
        h("p.faint", null, h("strong", null, kind), ": ", prose(rule)))));
  const unlisted = record.tool_count - record.tools.length;
  return section("Tools", groups, unlisted > 0 && h("p.faint", null, `and ${plural(unlisted, "more tool")}`));
}

function usage(record) {
  const { input = 0, cache_read: read = 0, cache_write: written = 0, output = 0 } = record.usage ?? {};
  return h("section", { "aria-label": "Usage" }, facts([
    ["First content", record.first_content_ms && span(record.first_content_ms)],
    ["In all", span(record.duration_ms ?? 0)],
    ["Tokens in", record.usage && count(input + read + written)],
    ["From cache", read && count(read)],
    ["Tokens out", record.usage && count(output)],
    ["Cost", money(record.cost_micros ?? 0)],
  ]));
}
