// Numbers and times, as people read them.

// Each format is made once: toLocaleString and its kin make one at every call, which is most of the work of drawing a chart.
const numbers = (options) => new Intl.NumberFormat("en-US", options).format;

function times(options) {
  const { format } = new Intl.DateTimeFormat([], { hourCycle: "h23", ...options });
  return (time) => format(new Date(time));
}

const decimals = new Map([2, 4, 6].map((digits) => [digits, numbers({ minimumFractionDigits: digits, maximumFractionDigits: digits })]));

export const count = numbers();

export const compact = numbers({ notation: "compact", maximumFractionDigits: 1 });

export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const sum = (list) => list.reduce((a, b) => a + b, 0);

/** Prints micro-dollars as dollars and cents, with more digits only for amounts that need them. */
export function money(micros) {
  let digits = micros >= 1_000 ? 4 : 6;
  if (micros % 10_000 === 0 || micros >= 1_000_000) digits = 2;
  return `$${decimals.get(digits)(micros / 1e6)}`;
}

export function span(ms) {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  if (ms < 1_000) return `${ms.toFixed(0)} ms`;
  if (ms < 60_000) return `${(ms / 1_000).toFixed(1)} s`;
  return seconds(ms / 1_000);
}

export function seconds(secs) {
  const whole = Math.round(secs);
  if (whole < 60) return `${whole} s`;
  if (whole < 600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 3_600) return `${Math.floor(whole / 60)} min`;
  if (whole >= 172_800) return `${Math.floor(whole / 86_400)} days`;
  return `${Math.floor(whole / 3_600)} h ${Math.floor((whole % 3_600) / 60)} min`;
}

export const day = times({ month: "short", day: "numeric" });

export const utcDay = times({ month: "short", day: "numeric", timeZone: "UTC" });

export const minute = times({ hour: "2-digit", minute: "2-digit" });

const second = times({ hour: "2-digit", minute: "2-digit", second: "2-digit" });

/** Prints a time of day, with its date unless that is today. */
export function moment(time) {
  const date = new Date(time);
  const clock = second(date);
  return date.toDateString() === new Date().toDateString() ? clock : `${day(date)}, ${clock}`;
}

/** Says how long it is from now until a time. Both are the daemon's, so the browser's clock may be wrong. */
export const until = (time, now) => seconds(Math.max(0, Date.parse(time) - Date.parse(now)) / 1_000);

export function share(part, whole) {
  if (!part) return "0%";
  return part * 100 < whole ? "under 1%" : `${Math.round((100 * part) / whole)}%`;
}

export const words = (code) => code?.replaceAll("_", " ");

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
