// read(), write() and follow(). Each scheme is a file, scheme_NAME.js, that adds its row here.
'use strict';

var formats = require('./formats');
var native = require('./native');
var shell = require('./shell');

/**
 * @typedef {Record<string, any>} Options
 * @typedef {object} Watch One call of follow().
 * @property {(item: any) => void} give
 * @property {() => number} left The milliseconds for which more is wanted; 0 once it is over.
 * @typedef {object} Scheme
 * @property {string[]} names
 * @property {string} usage
 * @property {{read: string[], write: string[], follow: string[]}} options
 * @property {(uri: string, options: Options) => any} read
 * @property {(uri: string, value: any, options: Options) => any} write
 * @property {(uri: string, watch: Watch, options: Options) => void} follow
 */

/** @type {Scheme[]} */
var schemes = [];

/** @param {string} uri */
function schemeOf(uri) {
  var name = (/^([a-z][a-z\d+.-]*):/i.exec(shell.expect(uri, 'string', 'the URI')) || ['', 'file'])[1];
  var found = schemes.filter(function (scheme) { return scheme.names.indexOf(name) >= 0; })[0];
  if (found) return found;
  throw shell.fault('InvalidInput', 'unknown scheme ' + name + ':; there are ' +
    schemes.map(function (scheme) { return scheme.names.join(', '); }).join(', '));
}

/** @param {string} uri @param {Options} [options] */
function read(uri, options) {
  var scheme = schemeOf(uri);
  return scheme.read(uri, shell.options(options, scheme.options.read));
}

/** @param {string} uri @param {any} value @param {Options} [options] */
function write(uri, value, options) {
  var scheme = schemeOf(uri);
  return scheme.write(uri, value, shell.options(options, scheme.options.write));
}

/**
 * Of the option `count`.
 * @param {Options} options @returns {number}
 */
function countOf(options) {
  if (options.count === undefined) return Infinity;
  if (options.count >= 1 && Math.floor(options.count) === options.count) return options.count;
  throw shell.fault('InvalidInput', 'the option "count" is a whole number above 0');
}

/** @param {string} uri @param {(item: any) => any} take @param {Options} [options] */
function follow(uri, take, options) {
  var scheme = schemeOf(uri);
  var given = shell.options(options, ['count', 'duration'].concat(scheme.options.follow));
  var wanted = countOf(given);
  var deadline = given.duration === undefined ? Infinity : native.now() + shell.milliseconds(given.duration);
  shell.expect(take, 'function', 'the second argument');
  scheme.follow(uri, {
    give: function (item) { wanted = take(item) === false ? 0 : wanted - 1; },
    left: function () { return wanted ? Math.max(0, deadline - native.now()) : 0; },
  }, given);
}

/**
 * Gives each line of a feed, until either is over. Only as text does an empty one count.
 * @param {number} feed @param {Watch} watch @param {Options} options
 */
function followLines(feed, watch, options) {
  var format = options.as || 'text';
  var decode = formats.reader(format);
  while (watch.left()) {
    var line = native.nextLine(feed, watch.left());
    if (line === undefined) return;
    if (line || format === 'text') watch.give(decode(line));
  }
}

/** @param {(uri: string, ...rest: any[]) => any} verb @param {string} usage @param {string} text */
function defineVerb(verb, usage, text) {
  var name = /** @type {'read' | 'write' | 'follow'} */ (verb.name);
  shell.define(name, verb, usage, text);
  shell.describe(verb, usage, text, function () {
    native.print(1, usage + '\n\n' + text + '\n\n' + schemes.map(function (scheme) {
      return '  ' + scheme.usage + '\n      options: ' + scheme.options[name].join(', ') + '\n';
    }).join(''));
  });
}

defineVerb(read, 'read(URI, OPTIONS)', 'Reads a topic, a file, a URL, a TCP peer or a database.\n' +
  "The option `as` is 'text', 'lines', 'json', 'xml' or 'bytes'.");
defineVerb(write, 'write(URI, VALUE, OPTIONS)', 'Writes to one.\n' +
  'Strings, bytes and XML go as they are, and all else as JSON.');
defineVerb(follow, 'follow(URI, FUNCTION, OPTIONS)', 'Calls the function with each event, line or row as it comes.\n' +
  'It ends when the function returns false, after the option `count` or `duration`, or by Ctrl-C.');

module.exports = {
  read: read,
  write: write,
  follow: follow,
  countOf: countOf,
  followLines: followLines,
  /** @param {Scheme} scheme */
  add: function (scheme) { schemes.push(scheme); },
};
