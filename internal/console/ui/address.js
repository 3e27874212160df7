// The address, #/VIEW/ID?PARAMETERS, which holds all that is worth sharing or going back to.

import { query } from "./api.js";

export function address() {
  const [, view = "", id = "", search] = location.hash.match(/^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/) ?? [];
  return {
    view,
    id: new URLSearchParams(`id=${id}`).get("id"), // unlike decodeURIComponent, it takes a stray %
    parameters: Object.fromEntries(new URLSearchParams(search)),
  };
}

export const link = (view, parameters = {}, id = "") => `#/${view}${id && `/${encodeURIComponent(id)}`}${query(parameters)}`;
