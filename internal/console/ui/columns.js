// A stacked column chart. It is drawn at its real size, so that its text is never scaled.

import { h, svg } from "./dom.js";
import { sum } from "./format.js";
import { change, keep } from "./state.js";

const TONES = ["info", "teal", "odd", "warn", "clay"]; // no green, which would read as an answer
const MARGIN = { top: 10, right: 4, bottom: 24, left: 8 };
const CHARACTER = 7;
const LABEL_ROOM = 78;

/**
 * The data is {series: [{label, tone}], columns: [{label, title, values}], format, axis}, with a value for each series.
 * The legend gives the totals, or the column that is pointed at, tapped or reached with the arrow keys.
 */
export function columnChart(name, data) {
  const chart = keep(`chart ${name}`, (signal) => {
    const state = { active: -1, width: 0, height: 0 };
    state.sizer = new ResizeObserver(([{ contentRect }]) => change(state, { width: contentRect.width, height: contentRect.height }));
    signal.addEventListener("abort", () => state.sizer.disconnect());
    return state;
  });
  const activate = (active) => active !== chart.active && change(chart, { active });
  const point = (event) => activate(Number(event.target.closest("[data-column]")?.dataset.column ?? -1));

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const last = data.columns.length - 1;
    activate(chart.active < 0 ? last : Math.min(last, Math.max(0, chart.active + step)));
  }

  const column = data.columns[chart.active];
  return h("div.columns", null,
    h("div.plot", {
      tabindex: "0", role: "group", "aria-label": `${name}. The left and right arrows read each column.`,
      made: (plot) => chart.sizer.observe(plot),
      onkeydown, onblur: () => activate(-1), onpointerdown: point, onpointermove: point,
      // A finger leaves as it lifts, which is when there is something to read.
      onpointerleave: (event) => event.pointerType === "mouse" && activate(-1),
    }, chart.width > 0 && picture(data, chart)),
    h("div.legend", { "aria-live": column && "polite" },
      h("span.legend-title", null, column?.title ?? "In all"),
      data.series.map(({ label, tone }, i) =>
        h(`span.key.${tone}`, null, label, h("strong", null, data.format(column?.values[i] ?? sum(data.columns.map((c) => c.values[i]))))))));
}

/** Turns an object of amounts for each column into {series, values}. The largest names get a series each, and the rest one together. */
export function largest(amounts) {
  const columns = amounts.map((amount) => new Map(Object.entries(amount)));
  const total = (name) => sum(columns.map((column) => column.get(name) ?? 0));
  const names = [...new Set(columns.flatMap((column) => [...column.keys()]))].sort((a, b) => total(b) - total(a));
  // Colours go by name, so that they stay as the amounts overtake each other.
  const series = names.slice(0, TONES.length).sort().map((name, i) => ({ label: name, tone: TONES[i], names: [name] }));
  if (names.length > TONES.length) series.push({ label: "Others", tone: "quiet", names: names.slice(TONES.length) });
  return { series, values: columns.map((column) => series.map((s) => sum(s.names.map((name) => column.get(name) ?? 0)))) };
}

/** Returns round whole values from 0 to at least max. */
function ticks(max) {
  const rough = Math.max(1, max / 4);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((m) => m * unit >= rough);
  return Array.from({ length: Math.max(1, Math.ceil(max / step)) + 1 }, (_, i) => i * step);
}

function picture({ series, columns, axis }, { width, height, active }) {
  const marks = ticks(Math.max(...columns.map((c) => sum(c.values))));
  const left = MARGIN.left + CHARACTER * Math.max(...marks.map((mark) => axis(mark).length));
  const base = height - MARGIN.bottom;
  const y = (value) => base - ((base - MARGIN.top) * value) / marks.at(-1);
  const slot = (width - left - MARGIN.right) / columns.length;
  const labelled = []; // from the right, each column that has a label and room for it
  for (let i = columns.length - 1; i >= 0; i--) {
    if (columns[i].label && ((labelled.at(-1) ?? Infinity) - i) * slot >= LABEL_ROOM) labelled.push(i);
  }

  const grid = marks.map((mark) => [
    svg("line.grid", { x1: left, x2: width - MARGIN.right, y1: y(mark), y2: y(mark) }),
    svg("text", { x: left - MARGIN.left, y: y(mark) + 4, "text-anchor": "end" }, axis(mark)),
  ]);
  const stacks = columns.map(({ label, values }, i) => {
    const x = left + i * slot;
    const flush = (columns.length - i - 0.5) * slot < 22;
    return svg("g", { "data-column": i, class: i === active ? "active" : null },
      svg("rect.slot", { x, y: MARGIN.top, width: slot, height: base - MARGIN.top }),
      values.map((value, s) => value > 0 && svg(`rect.${series[s].tone}`, {
        x: x + slot * 0.14, width: slot * 0.72, y: y(sum(values.slice(0, s + 1))), height: Math.max(1, base - y(value)),
      })),
      labelled.includes(i) && svg("text", { x: x + (flush ? slot : slot / 2), y: height - 6, "text-anchor": flush ? "end" : "middle" }, label));
  });
  return svg("svg", { width, height, "aria-hidden": "true" }, grid, stacks);
}
