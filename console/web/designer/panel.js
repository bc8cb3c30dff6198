/* The settings of the selected step, or of the task. */
import { RESULT, START, pathOf } from '../canvas/chart.js';
import { h } from '../ui/dom.js';
import { complain } from '../ui/notice.js';
import { problem } from '../ui/parts.js';
import { Controls, action, section } from './controls.js';
import { CALL_SETTINGS, KINDS, kindOf } from './steps.js';
import { newStub } from './stub.js';
import { guardStep, isMapping, keysOf, put } from './task.js';
import { runReport } from './trial.js';
import { insertItem, removeValue } from './yaml/edit.js';
import { valueAt } from './yaml/source.js';

/** @typedef {import('./yaml/source.js').Path} Path */
/** @typedef {{move: () => void, remove: () => void, leave: () => void, showText: (file: string) => void}} Actions */

const DESCRIPTION = { label: 'Description', isText: true, isLong: true };

/** @param {Element} parent @returns {(HTMLInputElement | HTMLButtonElement)[]} */
const controlsIn = (parent) => /** @type {any} */ ([...parent.querySelectorAll('input, textarea, select, button')]);

/** @param {unknown} control @returns {control is HTMLInputElement} */
const isTypedInto = (control) => control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement;

export class Panel {
  #editor;
  #actions;
  #heading = h('header');
  #report = h('div.report');
  #form = h('div.form');
  #isPressed = false;
  #isShowing = false;
  /** @type {{selected?: string | null, run?: object}} */
  #reported = {};
  element = h('section.panel', { 'aria-label': 'Settings' }, this.#heading, this.#report, this.#form);

  /** @param {import('./editor.js').Editor} editor @param {Actions} actions @param {AbortSignal} signal */
  constructor(editor, actions, signal) {
    this.#editor = editor;
    this.#actions = actions;
    this.element.addEventListener('keydown', (event) => event.key === 'Escape' && actions.leave());
    // The control that follows a renamed one must have its new path before it is typed into.
    this.element.addEventListener('focusin', () => this.show());
    // Typing is one step of undo until its control is left, however often the form is made anew under it.
    this.element.addEventListener('focusout', () => this.#form.isConnected && editor.draft.seal());
    // A press can end a renaming, and must still find its button there when it is released.
    this.element.addEventListener(
      'pointerdown',
      (event) => (this.#isPressed = event.target instanceof HTMLButtonElement),
    );
    const release = () => {
      if (this.#isPressed) setTimeout(() => this.show());
      this.#isPressed = false;
    };
    for (const name of ['pointerup', 'pointercancel']) addEventListener(name, release, { signal });
  }

  get #node() {
    return this.#editor.chart?.node.find((node) => node.path === this.#editor.selected);
  }

  focus() {
    this.show();
    controlsIn(this.#form)[0]?.focus();
  }

  show() {
    if (this.#isPressed || this.#isShowing) return;
    this.#isShowing = true;
    const { selected, run } = this.#editor;
    const isNew = this.#reported.selected !== selected;
    if (isNew || this.#reported.run !== run) {
      const report = run && runReport(run, this.#node);
      this.#reported = { selected, run };
      this.#report.replaceChildren(...(report ? [report] : []));
    }
    try {
      this.#update(h('div.form', { 'data-of': selected }, this.#content(new Controls(this.#editor))));
    } catch (error) {
      this.#update(h('div.form', problem(error)));
    }
    if (isNew) this.element.scrollTop = 0;
    this.#isShowing = false;
  }

  /** Keeps the controls where only their values differ, so that typing is not disturbed. @param {HTMLElement} form */
  #update(form) {
    const [old, fresh] = [this.#form, form].map(controlsIn);
    const place = old.findIndex((control) => control === document.activeElement);
    const active = old[place];
    const isTyped = active?.matches('.name') || this.#editor.draft.isGrouping;
    if (form.isEqualNode(this.#form)) {
      old.forEach((control, index) => {
        if (control.value !== fresh[index].value && !(control === active && isTyped))
          control.value = fresh[index].value;
      });
      return;
    }
    const before = this.#form;
    this.#form = form;
    const same = active?.name && fresh.find((control) => control.name === active.name);
    const added =
      active?.dataset.adds && fresh.findLast((control) => control.name.startsWith(`name:${active.dataset.adds}/`));
    const caret = isTypedInto(active) && [active.selectionStart, active.selectionEnd];
    before.classList.add('replaced');
    before.replaceWith(form);
    const next = active && (added || same || fresh[place] || fresh.at(-1));
    next?.focus();
    if (!isTypedInto(next)) return;
    if (next === same && isTyped) next.value = active.value;
    if (next === same && caret) next.setSelectionRange(caret[0], caret[1]);
    else next.select();
  }

  /** @param {string} kind @param {string} title */
  #name(kind, title) {
    this.#heading.className = `kind-${kind}`;
    this.#heading.replaceChildren(h('small', kind.replace('_', ' ')), h('h2', title));
  }

  /** @param {Controls} controls */
  #content(controls) {
    const { selected, name } = this.#editor;
    const path = pathOf(selected ?? '');
    if (selected && selected !== START && selected !== RESULT)
      return this.#step(controls, path, valueAt(controls.model, path));
    this.#name(selected ? (selected === START ? 'start' : 'result') : 'task', name);
    return [
      selected !== RESULT && controls.field(['description'], DESCRIPTION),
      selected !== RESULT && section('Inputs', controls.declarations('inputs')),
      selected !== START && section('Outputs', controls.declarations('outputs')),
    ];
  }

  /** @param {Controls} controls @param {Path} path @param {any} step */
  #step(controls, path, step) {
    const kind = kindOf(step) ?? 'unknown';
    const { move, remove } = this.#actions;
    const guard = () => this.#editor.edit((text) => guardStep(text, path), { reshapes: true });
    this.#name(kind, kind === 'call' ? String(step.call) : this.#node?.label || kind.replace('_', ' '));
    return [
      KINDS[kind] && h('p.muted', KINDS[kind].description),
      ...(kind === 'call' ? this.#call(controls, path, step) : this.#settings(controls, path, step, kind)),
      kind !== 'unknown' && [
        controls.field([...path, 'timeout'], { label: 'Timeout', hint: 'none' }),
        controls.field([...path, 'description'], DESCRIPTION),
      ],
      h('footer.row', action('Move', move), action('Catch errors', guard), action('Delete', remove)),
    ].flat();
  }

  /** @param {Controls} controls @param {Path} path @param {any} step */
  #call(controls, path, step) {
    const editor = this.#editor;
    const callables = [...editor.components, ...editor.otherTasks];
    const callee = callables.find(({ name }) => name === step.call);
    const known = callee?.input ?? [];
    const inputs = known.map(({ name, type, description, required }) =>
      controls.field(
        [...path, 'with', name],
        { label: name, hint: required ? 'required' : 'optional', isWirable: true },
        type,
        description,
      ),
    );
    const hasOthers = !callee || keysOf(step.with).some((key) => !known.some(({ name }) => name === key));
    const showStub = () =>
      editor.open(callee?.file ?? '').then(() => this.#actions.showText(callee?.file ?? ''), complain);
    return [
      callee?.description && h('p.muted', callee.description),
      section(
        'Inputs',
        inputs,
        hasOthers
          ? controls.names(
              [...path, 'with'],
              known.map(({ name }) => name),
            )
          : !inputs.length && h('p.muted', 'None.'),
      ),
      h(
        'div.row',
        !callee && action('Make a stub', () => newStub(editor, String(step.call), keysOf(step.with))),
        callee?.kind === 'stub' && action('Edit the stub', showStub),
      ),
      h('h3', 'Settings'),
      controls.field([...path, 'call'], { label: 'Calls', stays: true, list: 'callables' }),
      h(
        'datalist#callables',
        callables.map(({ name }) => h('option', { value: name })),
      ),
      ...CALL_SETTINGS.map((setting) => controls.field([...path, setting.key], setting)),
    ];
  }

  /** @param {Controls} controls @param {Path} path @param {any} step @param {string} kind */
  #settings(controls, path, step, kind) {
    const { settings = [], names, lanes = [] } = KINDS[kind] ?? {};
    // `fail` and `wait` may have one value in place of a mapping.
    const isShort = settings[0]?.key.includes('.') && !isMapping(step[kind]);
    const shown = isShort
      ? [{ ...settings[0], key: kind }, ...settings.filter(({ key }) => !key.includes('.'))]
      : settings;
    const isWhole = names && step[names] && !isMapping(step[names]);
    return [
      ...shown.map((setting, index) =>
        controls.field([...path, ...setting.key.split('.')], { ...setting, stays: !index }),
      ),
      names &&
        (isWhole
          ? controls.field([...path, names], { label: 'Value', isWirable: true })
          : section('Values', controls.names([...path, names]))),
      h(
        'div.row',
        lanes.map((lane) => this.#lane([...path, lane], lane, step[lane])),
        kind === 'fork' && this.#branches([...path, kind], step.fork),
      ),
    ];
  }

  /** Adds a list of steps, or removes one that is empty. @param {Path} path @param {string} name @param {any} steps */
  #lane(path, name, steps) {
    if (steps === undefined) return action(`Add ${name}`, () => this.#editor.edit((text) => put(text, path, [])));
    const remove = () => this.#editor.edit((text) => removeValue(text, path), { reshapes: true });
    return !Object.keys(steps ?? []).length && action(`Remove ${name}`, remove);
  }

  /** @param {Path} path @param {any} branches */
  #branches(path, branches) {
    const all = Array.isArray(branches) ? branches : [];
    return [
      action('Add a branch', () => this.#editor.edit((text) => insertItem(text, path, Infinity, []))),
      ...all.map((steps, index) => this.#lane([...path, index], `branch ${index + 1}`, steps)),
    ];
  }
}
