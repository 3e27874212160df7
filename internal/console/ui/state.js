// All that the page remembers. A view is a function that asks for what it needs by name, and is called again after any
// change. What a drawing does not ask for is dropped, so nothing of one address can show under another.

const RETRY_MS = 2_000;
const LATE_MS = 3_000;

const kept = new Map();
let asked = new Set();
let drawPage = null;
let due = false;

/** Makes draw the function that draws the page. */
export function start(draw) {
  drawPage = draw;
  addEventListener("hashchange", redraw);
  document.addEventListener("visibilitychange", () => {
    for (const { value } of kept.values()) if (value instanceof Resource && value.paused) value.refresh();
  });
  redraw();
}

/** Draws the page again, once the code that is running has finished. */
export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    asked = new Set();
    drawPage();
    for (const [name, { dropping }] of kept) {
      if (asked.has(name)) continue;
      dropping.abort();
      kept.delete(name);
    }
  });
}

/** Returns what make(signal) made when the name was first asked for. The signal aborts when that is dropped. */
export function keep(name, make) {
  asked.add(name);
  if (!kept.has(name)) {
    const dropping = new AbortController();
    kept.set(name, { dropping, value: make(dropping.signal) });
  }
  return kept.get(name).value;
}

/** Assigns to something that is kept, and draws the page again. */
export function change(state, fields) {
  Object.assign(state, fields);
  redraw();
}

/** Keeps the result of load, which is called again after each rest. With no rest, one success is enough. */
export const watch = (name, load, restMs) => keep(name, (signal) => new Resource(load, restMs, signal));

/**
 * Something that comes from the daemon. With neither value nor error it is loading; with only an error it has failed;
 * with both it is stale. After an error it retries for as long as it is kept. It is late while a call takes too long.
 */
class Resource {
  value = null;
  error = null;
  late = false;
  paused = false; // the tab is hidden
  #load;
  #restMs;
  #signal;
  #timer;
  #turn = 0;

  constructor(load, restMs, signal) {
    this.#load = load;
    this.#restMs = restMs;
    this.#signal = signal;
    this.refresh();
  }

  /** Loads now. The answer to any earlier call is ignored. */
  async refresh() {
    if (this.#signal.aborted) return;
    const turn = ++this.#turn;
    this.paused = false;
    this.#after(LATE_MS, () => change(this, { late: true }));
    const result = await this.#load().then((value) => ({ value, error: null }), (error) => ({ error }));
    if (turn !== this.#turn) return;
    change(this, { ...result, late: false });
    this.#after(this.error ? RETRY_MS : this.#restMs, () => (document.hidden ? (this.paused = true) : this.refresh()));
  }

  #after(ms, task) {
    clearTimeout(this.#timer);
    if (ms) this.#timer = setTimeout(task, ms);
  }
}
