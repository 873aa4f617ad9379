// Numbers, times and users' text, as people read them.

// plain spells out control characters and those that reorder text, as the CLI does.
export function plain(text = "") {
  return String(text).replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (c) => {
    const code = c.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

export const sentence = (text) => plain(text).replace(/^./, (c) => c.toUpperCase()).replace(/[^.?]$/, "$&.");
export const words = (name) => name.replaceAll("_", " ");
export const count = (n, thing) => `${number(n)} ${thing}${n === 1 ? "" : "s"}`;
export const percent = (share) => (Number.isFinite(share) ? `${Math.round(100 * share)}%` : "–");
export const sum = (items, figure) => items.reduce((total, item) => total + Number(figure(item) ?? 0), 0);
export const gibibytes = (mib) => `${number(mib / 1024)} GiB`;

// size rewrites one of the API's, like 24102M or 80G.
export const size = (text) => text && gibibytes(parseInt(text) * (text.endsWith("G") ? 1024 : 1));

export function number(n) {
  const digits = Math.abs(n) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: Math.abs(n) >= 1 ? 3 : 2 };
  return Number(n).toLocaleString(undefined, digits);
}

export function money(amount, currency) {
  return Number(amount).toLocaleString(undefined, /^[A-Z]{3}$/.test(currency) ? { style: "currency", currency } : { minimumFractionDigits: 2 });
}

const units = { d: 86400e3, h: 3600e3, m: 60e3, s: 1e3, ms: 1, "µs": 1e-3, ns: 1e-6 };

// millis reads a duration of the API's, like 1h30m.
export const millis = (text = "") => sum([...text.matchAll(/([\d.]+)(ms|µs|ns|[dhms])/g)], ([, n, unit]) => n * units[unit]);

// span writes milliseconds in their two largest units.
export function span(ms) {
  if (ms < 1000) return ms < 1 ? "0s" : `${Math.round(ms)}ms`;
  const [large, small] = ms >= units.d ? "dh" : ms >= units.h ? "hm" : "ms";
  const total = Math.round(ms / units[small]), per = units[large] / units[small];
  return [[Math.floor(total / per), large], [total % per, small]].filter(([n]) => n).map((part) => part.join("")).join(" ");
}

export const since = (time) => span(Math.max(1000, Date.now() - new Date(time)));

// clock adds the date to a time that is not today's.
export function clock(time, seconds = true) {
  const at = new Date(time), today = at.toDateString() === new Date().toDateString();
  const date = today ? {} : { month: "short", day: "numeric" };
  return at.toLocaleString(undefined, { ...date, hour: "2-digit", minute: "2-digit", second: seconds ? "2-digit" : undefined, hourCycle: "h23" });
}

export const tiers = ["production", "critical", "standard", "opportunistic"];
export const tierName = (tier) => `${tier} ${tiers[tier - 1]}`;
