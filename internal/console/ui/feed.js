// The requests that a filter allows, newest first, growing at both ends.

import { get } from "./api.js";

const ROOM = 200;

export class Feed {
  #filter;
  #pages = []; // newest first; each knows the cursor of what comes before it
  #newest = 0;
  #room = ROOM;

  constructor(filter) {
    this.#filter = filter;
  }

  get requests() {
    const byId = new Map(this.#pages.flatMap((page) => page.requests).map((r) => [r.id, r]));
    return [...byId.values()].sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
  }

  get hasOlder() {
    return Boolean(this.#pages.at(-1)?.older);
  }

  async loadNewer() {
    const after = this.#newest;
    const { requests, newest, older } = await get("requests", { ...this.#filter, after });
    if (after !== this.#newest) return;
    this.#newest = newest;
    if (newest < after) {
      // The journal was started afresh.
      this.#pages = [];
      this.#newest = 0;
    } else if (older && (older > after + 1 || !after)) {
      // More came than one answer holds: start again from the top rather than leave a gap.
      this.#pages = [{ requests, older }];
    } else if (requests.length) {
      this.#pages.unshift({ requests, older: this.#pages.length ? after + 1 : 0 });
      let held = 0;
      this.#pages = this.#pages.filter((page) => (held += page.requests.length) - page.requests.length < this.#room);
    }
  }

  async loadOlder() {
    const last = this.#pages.at(-1);
    const { requests, older } = await get("requests", { ...this.#filter, before: last.older });
    if (last !== this.#pages.at(-1)) return;
    this.#pages.push({ requests, older });
    this.#room = this.requests.length + ROOM;
  }
}
