/* The controls of single values. */
import { h } from '../ui/dom.js';
import { input, select } from '../ui/form.js';
import { button } from '../ui/parts.js';

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => string | undefined} read its value as JSON text, so that no digit is lost; undefined if left out
 */

const LARGEST_FILE = 512 * 1024;

/** @type {Record<string, string>} */
const PLACEHOLDERS = { date: '2026-12-31', dateTime: '2026-12-31T12:00:00Z', bytes: 'base64', xml: '<element/>' };

/**
 * @param {HTMLInputElement} text
 * @param {string} name
 */
function withFileChooser(text, name) {
  const chooser = h('input', { type: 'file', hidden: true });
  chooser.addEventListener('change', async () => {
    const file = chooser.files?.[0];
    const isTooLarge = file !== undefined && file.size > LARGEST_FILE;
    text.setCustomValidity(isTooLarge ? 'A file can have 512 KiB at most.' : '');
    if (!file || !text.reportValidity()) return;
    const bytes = new Uint8Array(await file.arrayBuffer());
    text.value = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  });
  text.addEventListener('input', () => text.setCustomValidity(''));
  const opener = button('From a file', () => chooser.click(), 'small');
  opener.ariaLabel = `Read ${name} from a file`;
  return h('div.joined', text, opener, chooser);
}

/**
 * @param {HTMLTextAreaElement} area
 * @returns {Control}
 */
function jsonControl(area) {
  area.addEventListener('input', () => {
    try {
      JSON.parse(area.value);
      area.setCustomValidity('');
    } catch {
      area.setCustomValidity('This must be JSON, so put text in quotes.');
    }
  });
  return { element: area, read: () => area.value };
}

/**
 * @param {import('./shape.js').Shape} shape
 * @param {import('./shape.js').Field} field
 * @param {any} value
 * @returns {Control}
 */
export function scalarControl({ kind, options, expected }, { name, sensitive }, value) {
  const text = value === undefined || value === null ? '' : kind === 'words' ? value.join(' ') : String(value);
  const attributes = { name, 'aria-label': name, title: expected, placeholder: PLACEHOLDERS[kind] };
  /** @param {string} content */
  const area = (content) => h('textarea', { ...attributes, rows: 2, spellcheck: 'false' }, content);
  if (kind === 'any') return jsonControl(area(JSON.stringify(value ?? null)));
  if (options || kind === 'boolean') {
    const element = select(name, options ?? ['false', 'true'], text);
    element.ariaLabel = name;
    return { element, read: () => JSON.stringify(element.value) };
  }
  if (kind === 'xml') {
    const element = area(text);
    return { element, read: () => JSON.stringify(element.value) };
  }
  const line = input(name, { ...attributes, ...(sensitive && { type: 'password', autocomplete: 'new-password' }) });
  line.value = text;
  return {
    element: kind === 'bytes' ? withFileChooser(line, name) : line,
    read: () => JSON.stringify(kind === 'words' ? line.value.split(/\s+/).filter(Boolean) : line.value),
  };
}
