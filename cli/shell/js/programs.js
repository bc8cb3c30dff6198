// Servers in the background. Each has a folder with its log, and a record by which any shell finds it again.
'use strict';

var native = require('./native');
var shell = require('./shell');
var uris = require('./uris');

var SIGKILL = 9;
var SIGTERM = 15;
var PATIENCE = 60000;
var LINES_SHOWN = 10;
var OWN_SECRETS = ['LATHER_PASSWORD', 'LATHER_TOKEN', 'LATHER_KEY_PASSWORD', 'LATHER_PROXY_PASSWORD'];

/** @typedef {{program?: import('./native').Program, url?: string} & Record<string, any>} Entry */

var isLocked = false;

function home() {
  var state = native.settings().state;
  if (!state) throw shell.fault('NotFound', 'nodes need a folder: set $HOME or $XDG_STATE_HOME');
  native.makeFolder(state + '/nodes');
  return state + '/nodes';
}

/**
 * Keeps other shells from starting or stopping anything meanwhile.
 * @template T @param {() => T} work
 */
function alone(work) {
  if (isLocked) return work();
  var lock = native.lockFolder(home());
  return shell.ensure(function () {
    isLocked = true;
    return work();
  }, function () {
    isLocked = false;
    native.close(lock);
  });
}

/** @param {string} folder @returns {Entry | undefined} */
function recordOf(folder) {
  try {
    return uris.read('file:' + folder + '/record.json');
  } catch (/** @type {any} */ error) {
    if (error.code !== 'NotFound') throw error;
  }
}

/** @param {Entry | undefined} record */
function isRunning(record) {
  return Boolean(record && record.program && !native.awaitEnd(record.program, 0, 0));
}

/** @param {string} folder */
function logOf(folder) {
  return new TextDecoder().decode(uris.read('file:' + folder + '/log', { as: 'bytes' }));
}

/** @param {Entry | undefined} record */
function stop(record) {
  if (record && record.program && !native.awaitEnd(record.program, SIGTERM, PATIENCE)) {
    native.awaitEnd(record.program, SIGKILL, PATIENCE);
  }
}

/**
 * Starts a program, waits until its log matches `ready`, and keeps the record with the URL that `urlOf` finds there.
 * @param {string} folder @param {Entry} record
 * @param {{what: string, words: string[], env?: object, ready: RegExp, urlOf: (found: string) => string}} plan
 */
function start(folder, record, plan) {
  /** @type {Record<string, any>} */
  var variables = native.environment();
  OWN_SECRETS.forEach(function (name) { delete variables[name]; });
  Object.assign(variables, plan.env);
  var environment = Object.keys(variables).map(function (name) { return name + '=' + variables[name]; });
  var isRecorded = false;
  native.makeFolder(folder);
  record.program = undefined;
  shell.ensure(function () {
    record.program = native.start(plan.words, environment, folder + '/log', Boolean(record.keep));
    record.url = plan.urlOf(shell.until(function () {
      if (isRunning(record)) return plan.ready.exec(logOf(folder));
      var lastLines = logOf(folder).trim().split('\n').slice(-LINES_SHOWN);
      throw shell.fault('Unavailable', plan.what + ' did not start:\n' + lastLines.join('\n'));
    }, PATIENCE, plan.what)[1]);
    native.replaceFile(folder + '/record.json', native.writeJson(record));
    isRecorded = true;
  }, function () {
    if (!isRecorded) stop(record);
  });
  return record;
}

module.exports = {
  home: home,
  alone: alone,
  recordOf: recordOf,
  isRunning: isRunning,
  logOf: logOf,
  start: start,
  stop: stop,
};
