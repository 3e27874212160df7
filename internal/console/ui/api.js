// The admin API. The key is kept for this tab only, and travels in a header, never a URL or a cookie.

import { watch } from "./state.js";

const KEY = "proxyd.key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

/** A failed call. Its status is 0 if the daemon could not be reached. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get needsKey() {
    return this.status === 401 || this.status === 403;
  }
}

async function call(path, options) {
  const headers = key.get() ? { "x-sanctum-key": key.get() } : {};
  let response;
  try {
    response = await fetch(`/ui/api/${path}`, { ...options, headers, signal: AbortSignal.timeout(30_000) });
  } catch {
    throw new ApiError(0, "proxyd does not answer.");
  }
  const body = await response.json().catch(() => null);
  if (!response.ok) throw new ApiError(response.status, body?.error?.message ?? `HTTP ${response.status}`);
  if (!body) throw new ApiError(0, "proxyd's answer broke off.");
  return body;
}

/** Makes a query string, with its "?", of the parameters that have a value. */
export function query(parameters) {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

export const get = (path, parameters = {}) => call(path + query(parameters));

export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** Keeps the answer of a route, as state.js's watch does. */
export const read = (path, parameters, restMs) => watch(path + query(parameters), () => get(path, parameters), restMs);
