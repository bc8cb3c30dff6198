/* The management service's JSON view, and the login that goes with each call. */

const TOKEN_KEY = 'lather-token';

export class Fault extends Error {
  /**
   * @param {string} code the server's, or `Unreachable`
   * @param {string} reason
   */
  constructor(code, reason) {
    super(reason);
    this.code = code;
  }
}

/** A password stays in this page's memory. A token lasts as long as the tab. */
export const session = {
  name: sessionStorage.getItem(TOKEN_KEY) ? 'Token' : '',
  authorization: sessionStorage.getItem(TOKEN_KEY) ?? '',

  /**
   * @param {string} name empty for a token
   * @param {string} secret
   */
  begin(name, secret) {
    const pair = String.fromCharCode(...new TextEncoder().encode(`${name}:${secret}`));
    this.name = name || 'Token';
    this.authorization = name ? `Basic ${btoa(pair)}` : `Bearer ${secret}`;
    if (!name) sessionStorage.setItem(TOKEN_KEY, this.authorization);
  },

  end() {
    this.name = this.authorization = '';
    sessionStorage.removeItem(TOKEN_KEY);
  },
};

/** @type {string | undefined} */
let app;

/** The name of the app, or nothing where the server keeps that to itself. */
export async function appName() {
  if (app !== undefined) return app;
  const reply = await fetch('../').catch(() => undefined);
  if (!reply || reply.status >= 500) throw new Fault('Unreachable', 'The server does not answer.');
  return (app = String((await reply.json().catch(() => ({}))).app ?? ''));
}

/** @type {(fault: Fault) => void} */
let loginNeeded = () => {};

/** @param {(fault: Fault) => void} listener */
export function onLoginNeeded(listener) {
  loginNeeded = listener;
}

/**
 * A whole number that a double cannot hold stays a string of its digits.
 * @param {string} _
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_, value, context) {
  const isRounded = typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? '');
  return isRounded ? context?.source : value;
}

/**
 * Calls an operation, and throws a Fault whatever goes wrong. It never asks for a login.
 * @param {string} operation
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function send(operation, request, signal) {
  /** @type {Record<string, string>} */
  const headers = { 'Content-Type': 'application/json', 'X-Requested-With': 'console' };
  if (session.authorization) headers.Authorization = session.authorization;
  let reply, text;
  try {
    const body = JSON.stringify(request);
    reply = await fetch(`../management/${operation}`, { method: 'POST', headers, body, signal });
    text = await reply.text();
  } catch {
    throw new Fault('Unreachable', 'The server does not answer.');
  }
  const value = reply.headers.get('Content-Type')?.includes('json') ? JSON.parse(text, keepDigits) : undefined;
  if (reply.ok && value) return value;
  if (value?.fault) throw new Fault(value.fault.code, value.fault.reason);
  throw new Fault('Unreachable', `Something before the server answered with status ${reply.status}.`);
}

/**
 * The same, for pages: where a login is missing, its form takes the page's place.
 * @param {string} operation
 * @param {object} [request] members that are `undefined` are left out
 * @param {AbortSignal} [signal] for a call that may wait long
 * @returns {Promise<any>}
 */
export async function call(operation, request = {}, signal = undefined) {
  const { authorization } = session;
  try {
    return await send(operation, request, signal);
  } catch (error) {
    const isRefused = error instanceof Fault && error.code === 'Unauthenticated';
    if (isRefused && authorization === session.authorization) loginNeeded(error);
    throw error;
  }
}
