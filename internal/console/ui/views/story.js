// A record, or a plan, with its ladder drawn rung by rung.

import { link } from "../address.js";
import { h } from "../dom.js";
import { count, dotted, moment, money, plural, span, sum, words } from "../format.js";
import { badge, bar, facts, fates, icon, prose, verdictOf } from "../widgets.js";

export function story({ record, story: told, remarks = [], unreached = [] }) {
  const verdict = verdictOf(told.verdict);
  const plan = !record.id;
  const about = plan
    ? dotted(record.agent && `as agent ${record.agent}`, "nothing was dialled")
    : [h("code.request-id", null, record.id), " ", dotted(moment(record.time), record.dialect, record.stream && "streamed", `HTTP ${record.status}`)];
  return h("article.story", null,
    h("header", null,
      h("p.about", null, badge(plan ? { ...verdict, label: "Plan" } : verdict), h("span", null, about)),
      h("h2", null, told.headline),
      context(record)),
    record.rungs?.length > 0 && h("ol.ladder", { "aria-label": "The ladder" }, rungs(record, told.steps), unreached.map(unreachedRung)),
    remarks.map(({ code, doubt, text }) => h(`p.alert.remark.${doubt ? "warn" : "teal"}`, null,
      h("strong", null, doubt ? "Doubted" : "Mended"), " ", h("code", null, code), " ", text)),
    told.notes.filter((note) => !remarks.some((r) => r.text === note)).map((note) => h("p.alert.info", null, note)),
    told.remedies.length > 0 && h("section.remedies", null, h("h3", null, "What to change"), h("ul", null, told.remedies.map((r) => remedy(r, record)))),
    told.tools.length > 0 && tools(told.tools, record.tool_count - record.tools.length),
    record.dropped && section("Dropped or changed in translation", h("ul.chips", null, record.dropped.map((name) => h("li.chip.warn", null, name)))),
    record.rungs?.some((rung) => rung.dialled) && usage(record));
}

const section = (title, ...content) => h("section", null, h("h3", null, title), content);

const remedy = ({ seats, text }, record) => h("li", null, h("strong", null, seats.join(", ")), h("p", null, prose(record.rungs.reduce(inLocalTime, text))));

/** The daemon's sentences give a rung's time in UTC, in one of two forms. The page gives every time in the reader's zone. */
function inLocalTime(text, { until }) {
  if (!until) return text;
  const [date, clock] = new Date(until).toISOString().split("T");
  return text.replace(`${date} ${clock.slice(0, 5)} UTC`, moment(until)).replace(`${clock.slice(0, 8)} UTC`, moment(until));
}

function context({ agent, session, kind, rule, rungs, served_model: served }) {
  const chip = (label, value) => value && h("li.chip.quiet", null, `${label} ${value}`);
  return h("ul.chips.context", null,
    session && h("li.chip.info", null, h("a", { href: link("session", { agent }, session) }, `session ${session}`)),
    chip("rule", rule), kind !== "main" && chip("kind", kind), served !== rungs.at(-1)?.model && chip("served by", served));
}

const frame = (fate, ...body) =>
  h(`li.rung.${fates[fate].tone}`, { "data-fate": fate }, h("span.rung-mark", null, icon(fates[fate].path)), h("div.rung-body", null, body));

const head = (seat, label, ...more) => h("div.rung-head", null, h("strong", null, seat), h("span.rung-fate", null, label), more);

const unreachedRung = (seat) => frame("unreached", head(seat, fates.unreached.label));

function rungs(record, steps) {
  const times = record.rungs.map((rung) => rung.duration_ms ?? 0);
  const timed = times.filter(Boolean).length > 1;
  return record.rungs.map((rung, i) => {
    const { fate, text, resends = [] } = steps[i];
    const label = !record.id && fate === "seated" ? "Would be seated" : fates[fate].label;
    const took = rung.dialled ? span(times[i]) : record.id && "not dialled";
    return frame(fate,
      head(rung.seat, label, rung.reason && h("code.chip", null, rung.reason), h("span.rung-facts", null, dotted(rungFacts(rung), took))),
      resends.map((resend) => h("p.resend", null, resend)),
      h("p", null, inLocalTime(text, rung)),
      rung.said && h("blockquote.said", null, h("small", null, "It said"), rung.said),
      timed && rung.dialled && bar([{ tone: fates[fate].tone, value: times[i] }], sum(times), sum(times.slice(0, i))));
  });
}

function rungFacts(rung) {
  return dotted(
    rung.provider,
    rung.model !== rung.seat && rung.model,
    rung.status && `HTTP ${rung.status}`,
    rung.key && `key ${rung.key}`,
    words(rung.cause),
    rung.trimmed && "history trimmed",
    rung.cost_micros && money(rung.cost_micros),
    rung.until && `until ${moment(rung.until)}`);
}

function tools(groups, unlisted) {
  const group = ({ class: kind, rule, text, names }) => h("div.tool-group", null,
    h("ul.chips", null, names.map((name) => h(`li.chip.${kind === "foreign" ? "warn" : "quiet"}`, null, name))),
    h("p.faint", { title: `Rule: ${rule}` }, h("strong", null, kind), ": ", text));
  return section("Tools", groups.map(group), unlisted > 0 && h("p.faint", null, `and ${plural(unlisted, "more tool")}`));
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
