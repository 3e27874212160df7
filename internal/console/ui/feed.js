// The requests that a filter allows, the last to end first. New ones wait until they are let in, so that a list can hold still.

import { get } from "./api.js";

const ROOM = 200;

const size = (pages) => pages.reduce((n, page) => n + page.requests.length, 0);

/** Returns the first pages, enough to hold so many requests. */
function within(pages, room) {
  let held = 0;
  return pages.filter((page) => (held += page.requests.length) - page.requests.length < room);
}

export class Feed {
  #filter;
  #room;
  #newest = 0;
  // Both lists are newest first, and each page knows the cursor of what comes before it.
  #pages = [];
  #waiting = [];
  /** Set when more have come than are waiting, so that letting them in starts the list afresh. */
  overflowed = false;

  constructor(filter, room = ROOM) {
    this.#filter = filter;
    this.#room = room;
  }

  get requests() {
    return this.#pages.flatMap((page) => page.requests).sort((a, b) => Date.parse(b.ended) - Date.parse(a.ended));
  }

  get waiting() {
    return size(this.#waiting);
  }

  get hasOlder() {
    return Boolean(this.#pages.at(-1)?.older);
  }

  async loadNewer() {
    const after = this.#newest;
    const fresh = [await get("requests", { ...this.#filter, after })];
    const hasGap = () => fresh.at(-1).older > after + 1;
    while (after && hasGap() && size(fresh) < ROOM) fresh.push(await get("requests", { ...this.#filter, after, before: fresh.at(-1).older }));
    if (after !== this.#newest) return;
    this.#newest = fresh[0].newest;
    if (this.#newest < after) {
      // The journal was started afresh.
      this.#newest = 0;
      this.#pages = [];
      this.#waiting = [];
    } else if (size(fresh)) {
      const gap = hasGap();
      if (!gap) fresh.at(-1).older = this.#pages.length || this.#waiting.length ? after + 1 : 0;
      const all = gap ? fresh : [...fresh, ...this.#waiting];
      this.#waiting = within(all, ROOM);
      this.overflowed ||= gap || this.#waiting.length < all.length;
    }
  }

  letIn() {
    if (!this.#waiting.length) return;
    this.#pages = within([...this.#waiting, ...(this.overflowed ? [] : this.#pages)], this.#room);
    this.#waiting = [];
    this.overflowed = false;
  }

  async loadOlder() {
    const last = this.#pages.at(-1);
    const page = await get("requests", { ...this.#filter, before: last.older });
    if (last !== this.#pages.at(-1)) return;
    this.#pages.push(page);
    this.#room = Math.max(this.#room, size(this.#pages) + ROOM);
  }
}
