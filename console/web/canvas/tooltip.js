/* One tooltip at a time, beside what it explains. */
import { append, h } from '../ui/dom.js';

const MARGIN = 8;
const tooltip = h('div.tooltip#tooltip', { role: 'tooltip' });

export function hideTooltip() {
  tooltip.remove();
}

/** @param {Element} subject @param {import('../ui/dom.js').Child[]} content */
export function showTooltip(subject, content, prefersLeft = false) {
  tooltip.replaceChildren();
  append(tooltip, content);
  document.querySelector('main')?.append(tooltip);
  const box = subject.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const sides = [box.right + MARGIN, box.left - MARGIN - width].filter((x) => x > 0 && x + width + MARGIN < innerWidth);
  const beside = sides.at(prefersLeft ? -1 : 0);
  const left = beside ?? Math.min(box.left, innerWidth - width - 2 * MARGIN);
  const top = beside ? box.top : box.bottom + MARGIN;
  tooltip.style.left = `${Math.max(MARGIN, left)}px`;
  tooltip.style.top = `${Math.max(MARGIN, Math.min(top, innerHeight - height - MARGIN))}px`;
}

/** @param {string} heading @param {{name: string, type?: string}[]} fields */
export function fieldList(heading, fields) {
  const rows = fields.filter((field) => field.type).map((field) => [h('dt', field.name), h('dd', field.type)]);
  return rows.length > 0 && h('div', h('small', heading), h('dl', rows));
}

addEventListener('keydown', (event) => event.key === 'Escape' && hideTooltip());
addEventListener('pointerdown', hideTooltip, { capture: true });
addEventListener('wheel', hideTooltip, { passive: true });
