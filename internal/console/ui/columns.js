// A stacked column chart. It is drawn at its real size, so that its text is never scaled.

import { h, patch, svg } from "./dom.js";
import { sum } from "./format.js";

const MARGIN = { top: 10, right: 4, bottom: 24, left: 8 };
const CHARACTER = 7;
const LABEL_ROOM = 78;

/**
 * Returns {element, show(data)}. The data is {series: [{label, tone}], columns: [{label, title, values}], format, axis},
 * with a value for each series. The legend gives the totals, or the column under the pointer or the arrow keys.
 */
export function columnChart(name, signal) {
  let data = null;
  let active = -1;
  const legend = h("div.legend");
  const plot = h("div.plot", {
    tabindex: "0", role: "group", "aria-label": `${name}. The left and right arrows read each column.`,
    onkeydown, onblur: () => activate(-1), onpointerleave: () => activate(-1),
    onpointerover: (event) => activate(Number(event.target.closest("[data-column]")?.dataset.column ?? -1)),
  });

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !data) return;
    event.preventDefault();
    const last = data.columns.length - 1;
    activate(active < 0 ? last : Math.min(last, Math.max(0, active + step)));
  }

  function activate(column) {
    active = column;
    legend.ariaLive = column < 0 ? null : "polite";
    draw();
  }

  function draw() {
    if (!data || !plot.clientWidth) return;
    patch(plot, picture(data, plot.clientWidth, plot.clientHeight, active));
    const column = data.columns[active];
    patch(legend, h("span.legend-title", null, column?.title ?? "In all"), data.series.map(({ label, tone }, i) =>
      h(`span.key.${tone}`, null, label, h("strong", null, data.format(column?.values[i] ?? sum(data.columns.map((c) => c.values[i])))))));
  }

  const resizing = new ResizeObserver(draw);
  resizing.observe(plot);
  signal.addEventListener("abort", () => resizing.disconnect());
  return {
    element: h("div.columns", null, plot, legend),
    show(next) {
      data = next;
      draw();
    },
  };
}

/** Returns round whole values from 0 to at least max. */
function ticks(max) {
  const rough = Math.max(1, max / 4);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((m) => m * unit >= rough);
  return Array.from({ length: Math.max(1, Math.ceil(max / step)) + 1 }, (_, i) => i * step);
}

function picture({ series, columns, axis }, width, height, active) {
  const marks = ticks(Math.max(...columns.map((c) => sum(c.values))));
  const left = MARGIN.left + CHARACTER * Math.max(...marks.map((mark) => axis(mark).length));
  const base = height - MARGIN.bottom;
  const y = (value) => base - ((base - MARGIN.top) * value) / marks.at(-1);
  const slot = (width - left - MARGIN.right) / columns.length;
  const labelEvery = Math.ceil(LABEL_ROOM / slot);

  const grid = marks.map((mark) => [
    svg("line.grid", { x1: left, x2: width - MARGIN.right, y1: y(mark), y2: y(mark) }),
    svg("text", { x: left - MARGIN.left, y: y(mark) + 4, "text-anchor": "end" }, axis(mark)),
  ]);
  const stacks = columns.map(({ label, values }, i) => {
    const x = left + i * slot;
    const fromEnd = columns.length - 1 - i;
    const flush = fromEnd === 0 && slot < 44;
    return svg("g", { "data-column": i, class: i === active ? "active" : null },
      svg("rect.slot", { x, y: MARGIN.top, width: slot, height: base - MARGIN.top }),
      values.map((value, s) => value > 0 && svg(`rect.${series[s].tone}`, {
        x: x + slot * 0.14, width: slot * 0.72, y: y(sum(values.slice(0, s + 1))), height: Math.max(1, base - y(value)),
      })),
      fromEnd % labelEvery === 0 && svg("text", { x: x + (flush ? slot : slot / 2), y: height - 6, "text-anchor": flush ? "end" : "middle" }, label));
  });
  return svg("svg", { width, height, "aria-hidden": "true" }, grid, stacks);
}
