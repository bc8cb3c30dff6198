// What every module uses: globals and their help, options, faults, waiting and cleaning up.
'use strict';

var native = require('./native');

/** @typedef {{usage: string, text: string, print?: () => void}} Description */

var DESCRIPTION = Symbol('description');
var USUAL_TIMEOUT = 60000;
var GLANCE = 20;

/** @type {(Description & {name: string})[]} */
var globals = [];
/** @type {(() => void)[]} */
var cleanups = [];
/** @type {(() => void)[]} */
var lastDeeds = [];

/**
 * Adds a member that print() and JSON leave out.
 * @param {object} object @param {PropertyKey} name @param {any} value
 */
function hide(object, name, value) {
  Object.defineProperty(object, name, { value: value, writable: true, configurable: true });
}

/**
 * Adds such a member that is made when it is first used.
 * @param {object} object @param {string} name @param {() => any} make
 */
function hideLazily(object, name, make) {
  /** @param {any} value */
  function set(value) {
    hide(object, name, value);
    return value;
  }
  Object.defineProperty(object, name, { get: function () { return set(make()); }, set: set, configurable: true });
}

/**
 * Says what help(thing) prints: the texts, or else what `print` does.
 * @template {object} T @param {T} thing @param {string} usage @param {string} text @param {() => void} [print]
 */
function describe(thing, usage, text, print) {
  hide(thing, DESCRIPTION, { usage: usage, text: text, print: print });
  return thing;
}

/** @param {any} thing @returns {Description | undefined} */
function descriptionOf(thing) {
  return Object(thing)[DESCRIPTION];
}

/**
 * Makes a global. help() shows the first line of `text`.
 * @param {string} name @param {any} value @param {string} usage @param {string} text
 */
function define(name, value, usage, text) {
  hide(globalThis, name, Object(value) === value ? describe(value, usage, text) : value);
  globals.push({ name: name, usage: usage, text: text });
}

/** @param {string} name @param {() => any} make @param {string} text */
function defineLazily(name, make, text) {
  hideLazily(globalThis, name, make);
  globals.push({ name: name, usage: name, text: text });
}

/** @param {string} code @param {string} reason @returns {Error & Record<string, any>} */
function fault(code, reason) {
  return Object.assign(new Error(reason), { code: code, reason: reason });
}

/** @param {any} value @param {string} type @param {string} what */
function expect(value, type, what) {
  var found = value === null ? 'null' : typeof value;
  if (found !== type) {
    throw fault('InvalidInput', what + ' must be ' + (type === 'object' ? 'an ' : 'a ') + type + ', not ' + found);
  }
  return value;
}

/** @param {any} given @param {string[]} names @returns {Record<string, any>} */
function options(given, names) {
  Object.keys(given === undefined ? {} : expect(given, 'object', 'the options')).forEach(function (name) {
    if (names.indexOf(name) < 0) {
      throw fault('InvalidInput', 'unknown option ' + JSON.stringify(name) +
        (native.nearest(name, names) || '; there are ' + names.join(', ')));
    }
  });
  return Object.assign({}, given);
}

/** @param {any} duration */
function milliseconds(duration) {
  return typeof duration === 'number' && duration >= 0 ? duration : native.duration(String(duration));
}

/**
 * Of the option `timeout`, in which 0 is none.
 * @param {{timeout?: any}} given
 */
function timeout(given) {
  return given.timeout === undefined ? USUAL_TIMEOUT : milliseconds(given.timeout) || Infinity;
}

/** @param {string | number} duration */
function sleep(duration) {
  native.sleep(milliseconds(duration));
}

/**
 * The first true result of `probe`.
 * @template T @param {() => T} probe @param {string | number} duration @param {string} what
 */
function until(probe, duration, what) {
  var deadline = native.now() + milliseconds(duration);
  for (;;) {
    var result = probe();
    if (result) return result;
    if (native.now() >= deadline) throw fault('Timeout', 'gave up waiting for ' + what);
    native.sleep(GLANCE);
  }
}

/**
 * No `finally` runs after Ctrl-C or exit(), so unwind() does what those have left. A cleanup may run twice.
 * @template T @param {() => T} work @param {() => void} cleanup
 */
function ensure(work, cleanup) {
  cleanups.push(cleanup);
  try {
    return work();
  } finally {
    try {
      cleanup();
    } finally {
      cleanups.pop();
    }
  }
}

/** @template T @param {number} handle @param {(handle: number) => T} work */
function using(handle, work) {
  return ensure(function () { return work(handle); }, function () { native.close(handle); });
}

/**
 * An object that has the handle, and closes it once nothing refers to that object.
 * @param {number} handle
 */
function hold(handle) {
  var holder = { handle: handle };
  Duktape.fin(holder, function () { native.close(handle); });
  return holder;
}

/** @param {string} text */
function warn(text) {
  native.print(2, 'lather: ' + native.printable(text) + '\n');
}

/** @param {(() => void)[]} deeds */
function runAll(deeds) {
  for (var deed = deeds.pop(); deed; deed = deeds.pop()) {
    try {
      deed();
    } catch (error) {
      warn(String(error));
    }
  }
}

module.exports = {
  globals: globals,
  hide: hide,
  hideLazily: hideLazily,
  describe: describe,
  descriptionOf: descriptionOf,
  define: define,
  defineLazily: defineLazily,
  fault: fault,
  expect: expect,
  options: options,
  milliseconds: milliseconds,
  timeout: timeout,
  sleep: sleep,
  until: until,
  ensure: ensure,
  using: using,
  hold: hold,
  warn: warn,
  /** @param {() => void} deed */
  atEnd: function (deed) { lastDeeds.push(deed); },
  // The engine calls these after each statement, and at its end.
  unwind: function () { runAll(cleanups); },
  finish: function () { runAll(lastDeeds); },
};
