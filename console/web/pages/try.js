/* Sends a request to any of the server's SOAP services, from a form or as an envelope that is written by hand. */
import { call } from '../api.js';
import { address } from '../page.js';
import { requestControl } from '../trial/controls.js';
import { outcome } from '../trial/outcome.js';
import { h, loadStyles } from '../ui/dom.js';
import { field, input, select } from '../ui/form.js';
import { complain } from '../ui/notice.js';
import { button, card, empty, link, problem } from '../ui/parts.js';
import { viewer } from '../ui/viewer.js';

/**
 * @typedef {{name: string, path: string, own: boolean, requirement: string[]}} Service
 * @typedef {{name: string, binding: string, soapVersion: string, description?: string, obstacle?: string}} Operation
 * @typedef {{path: string, action?: string, envelope: string}} Request
 */

const LONGEST_INDENTED = 50_000;
const EMPTY_ENVELOPE = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body></s:Body></s:Envelope>';

/** @param {Request} request */
function envelopeEditor({ path, action, envelope }) {
  const text = envelope.length < LONGEST_INDENTED ? viewer(envelope).textContent : envelope;
  const area = h('textarea', { name: 'envelope', class: 'envelope', rows: 18, spellcheck: 'false' }, text);
  const [where, what] = [input('path', { value: path }), input('action', { value: action })];
  return {
    area,
    element: h('div.stack', h('div.columns', field('Path', where), field('Action', what)), field('Envelope', area)),
    read: () => ({ path: where.value, action: what.value || undefined, envelope: area.value }),
  };
}

/** @param {Service} service */
function policyRemark({ requirement }) {
  const rest = requirement.filter((name) => name !== 'username');
  const text = `This service requires WS-Security (${rest.join(', ')}), which the form does not add.`;
  return rest.length > 0 && h('p.remark', text, ' Paste a secured envelope, or see it refused.');
}

/**
 * @param {import('../page.js').Page} page
 * @param {Service} service
 * @param {Operation} operation
 */
async function bench(page, service, { name, binding, description }) {
  const { form: shape, example } = await call('GetOperation', { service: service.name, binding, name });
  const control = requestControl(JSON.parse(shape), example && JSON.parse(example));
  const addressing = input('addressing', { type: 'checkbox' });
  const option = h('label.tick', addressing, 'With WS-Addressing');
  const [place, trouble, results] = [h('div', control.element), h('div.trouble'), h('div.stack')];
  /** @type {ReturnType<typeof envelopeEditor> | undefined} */
  let editor;
  /** @type {AbortController | undefined} */
  let waiting;

  /** @returns {Promise<Request>} */
  const write = () => {
    const which = { service: service.name, binding, operation: name };
    return call('WriteEnvelope', { ...which, input: control.read(), addressing: addressing.checked });
  };
  /** @param {unknown} error */
  const startAfresh = (error) => {
    trouble.replaceChildren(problem(error, 'The form makes no envelope, so this is an empty one.'));
    return { path: service.path, envelope: EMPTY_ENVELOPE };
  };
  const switcher = button('Edit the envelope', async () => {
    if (!form.reportValidity()) return;
    trouble.replaceChildren();
    editor = editor ? undefined : envelopeEditor(await write().catch(startAfresh));
    place.replaceChildren((editor ?? control).element);
    option.hidden = Boolean(editor);
    switcher.textContent = editor ? 'Back to the form' : 'Edit the envelope';
    editor?.area.focus();
  }, 'small');
  const sender = h('button.primary', { type: 'submit' }, 'Send');
  const stopper = h('button', { type: 'button', hidden: true, onclick: () => waiting?.abort() }, 'Stop waiting');
  const form = h('form', { class: 'stack request' }, place, trouble, h('div.row', sender, stopper, option));

  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (waiting) return;
    waiting = new AbortController();
    const signal = AbortSignal.any([waiting.signal, page.signal]);
    const slowness = setTimeout(() => (stopper.hidden = false), 1000);
    sender.ariaDisabled = 'true';
    trouble.replaceChildren();
    results.replaceChildren();
    try {
      const trial = await call('TryOperation', editor ? editor.read() : await write(), signal);
      results.append(...outcome(trial));
      results.firstElementChild?.scrollIntoView({ block: 'nearest' });
      status.textContent = trial.fault ? `The reply is the fault ${trial.fault}.` : 'The reply has come.';
    } catch (error) {
      trouble.append(problem(signal.aborted ? 'You stopped waiting. The request may still take effect.' : error));
    }
    clearTimeout(slowness);
    if (document.activeElement === stopper) sender.focus();
    [waiting, sender.ariaDisabled, stopper.hidden] = [undefined, null, true];
  });
  const status = h('p.unseen', { role: 'status' });
  const about = description && h('p.muted', description);
  return h('div.stack', policyRemark(service), card([name, switcher], about, form), status, results);
}

/**
 * Keeps what was chosen, if it is still there.
 * @param {HTMLSelectElement} picker
 * @param {[string, string][]} options
 * @param {string | null} chosen
 */
function offer(picker, options, chosen) {
  picker.replaceChildren(...select('', options).children);
  picker.selectedIndex = Math.max(options.findIndex(([value]) => value === chosen), 0);
}

/** @param {import('../page.js').Page} page */
export default async function (page) {
  await Promise.all([loadStyles('pages/steering.css'), loadStyles('trial/trial.css')]);
  /** @type {Service[]} */
  const services = (await call('ListServices')).service;
  services.sort((left, right) => Number(left.own) - Number(right.own));
  const servicePicker = select('service', services.map(({ name }) => name), page.query.get('service'));
  const [bindingPicker, operationPicker] = [select('binding', []), select('operation', [])];
  const body = h('div');
  /** @type {Map<string, Operation[]>} */
  const known = new Map();
  let latest = 0;

  /**
   * @param {string | null} binding
   * @param {string | null} name
   */
  async function show(binding, name) {
    const turn = ++latest;
    // Until its successor is there, the old form would send another operation than the pickers name.
    body.inert = true;
    const service = services[servicePicker.selectedIndex];
    /** @type {Operation[]} */
    const operations = known.get(service.name) ?? (await call('ListOperations', { service: service.name })).operation;
    known.set(service.name, operations);
    if (turn !== latest) return;
    const bindings = new Map(operations.map((each) => [each.binding, `${each.binding} (SOAP ${each.soapVersion})`]));
    offer(bindingPicker, [...bindings], binding);
    const own = operations.filter((each) => each.binding === bindingPicker.value);
    offer(operationPicker, own.map((each) => [each.name, each.name]), name);
    page.remember({ service: service.name, binding: bindingPicker.value, operation: operationPicker.value });
    const hint = ['Each task is one. Make one in the ', link(address(['designer']), 'designer'), '.'];
    bindingPicker.disabled = operationPicker.disabled = own.length === 0;
    const shown = own.length
      ? await bench(page, service, own[operationPicker.selectedIndex]).catch(problem)
      : h('div.card', empty('This service has no operations.', hint));
    if (turn !== latest) return;
    body.replaceChildren(shown);
    body.inert = false;
  }

  const pickers = [
    field('Service', servicePicker),
    field('Operation', operationPicker),
    field('Binding', bindingPicker),
  ];
  const onchange = () => show(bindingPicker.value, operationPicker.value).catch(complain);
  await show(page.query.get('binding'), page.query.get('operation'));
  page.title('Try an operation', h('span.muted', 'A request is real, and is sent with your login.'));
  page.root.append(h('div.filters.pickers', { onchange }, pickers), body);
}
