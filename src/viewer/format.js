// Figures as the command line prints them (src/report/terminal_text.c).

export const SECOND = 1e9;

/**
 * As printf does it, which rounds an exact half to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const scaled = value * 10 ** decimals;
  const isEvenTie = Number.isInteger(value * 2 ** (decimals + 1)) && scaled % 2 === 0.5;
  return (isEvenTie ? Math.floor(scaled) / 10 ** decimals : value).toFixed(decimals);
}

/** @param {number} ns */
function duration(ns) {
  const seconds = ns / SECOND;
  if (seconds < 0.9995) return `${fixed(seconds * 1000, ns > 0 && ns < 1e6 ? 1 : 0)} ms`;
  return `${fixed(seconds, seconds < 100 ? 2 : 0)} s`;
}

/** @param {number} value */
function byteSize(value) {
  let power = 0;
  for (; value >= 999.5; power++) value /= 1000;
  const decimals = power === 0 ? 0 : Number(value < 99.95) + Number(value < 9.995);
  return `${fixed(value, decimals)} ${["B", "kB", "MB", "GB", "TB", "PB", "EB"][power]}`;
}

/**
 * @param {number} value
 * @param {import("./data.js").Unit} unit
 */
export function amount(value, unit) {
  if (unit === "count") return value.toLocaleString("en");
  return unit === "bytes" ? byteSize(value) : duration(value);
}

/**
 * @param {number} value
 * @param {import("./data.js").Unit} unit
 */
export function signedAmount(value, unit) {
  return `${value < 0 ? "\u2212" : value > 0 ? "+" : ""}${amount(Math.abs(value), unit)}`;
}

/**
 * Only nothing is 0%, and only everything is 100%.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole, decimals = 1) {
  const unit = 10 ** -decimals;
  const share = whole ? (100 * part) / whole : 0;
  if (part > 0 && share < unit / 2) return `<${fixed(unit, decimals)}%`;
  return `${fixed(part < whole ? Math.min(share, 100 - unit) : share, decimals)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
