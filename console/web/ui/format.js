/* Figures and times as people read them. Each takes `undefined`, and then gives a dash. */
import { h } from './dom.js';

const ABSENT = '–';

/** @param {number} value */
function short(value) {
  return value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });
}

/** @param {number | string | undefined} value */
export function count(value) {
  if (value === undefined) return ABSENT;
  return typeof value === 'string' || Number.isInteger(value) ? BigInt(value).toLocaleString('en') : short(value);
}

/**
 * @param {number | undefined} value
 * @param {[string, number][]} units each with how many of it make the next
 */
function scaled(value, units) {
  if (value === undefined) return ABSENT;
  let index = 0;
  for (; value >= units[index][1]; index++) value /= units[index][1];
  return `${short(value)} ${units[index][0]}`;
}

/** @param {number | undefined} ms */
export function duration(ms) {
  return scaled(ms, [['ms', 1000], ['s', 60], ['min', 60], ['h', 24], ['d', Infinity]]);
}

/** @param {number | undefined} size */
export function bytes(size) {
  return scaled(size, [['B', 1024], ['KiB', 1024], ['MiB', 1024], ['GiB', Infinity]]);
}

/**
 * The local time, with its date unless that is today's. The tooltip has the exact instant.
 * @param {string | undefined} instant an xs:dateTime
 */
export function time(instant) {
  if (instant === undefined) return ABSENT;
  const date = new Date(instant);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString('en-GB', { dateStyle: isToday ? undefined : 'medium', timeStyle: 'medium' });
  return h('time', { datetime: instant, title: instant }, text);
}

/**
 * A fault's reason as a sentence. A first word that may be a name keeps its spelling.
 * @param {unknown} error
 */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  const opened = text.replace(/^(?:an?|the|this|there|no|nothing|only|too|log)\b(?= )/, (word) => {
    return word[0].toUpperCase() + word.slice(1);
  });
  return /[.?!]$/.test(opened) ? opened : `${opened}.`;
}
