// Values for people. Plain data comes out as JSON, on one line where that fits.
'use strict';

var native = require('./native');
var shell = require('./shell');
var Xml = require('./xml').Xml;

var WIDTH = 100;

/** @param {string} brackets @param {string[]} parts @param {string} indent */
function enclose(brackets, parts, indent) {
  var line = parts.length < WIDTH ? parts.join(', ') : '\n';
  if (indent.length + line.length < WIDTH && line.indexOf('\n') < 0) return brackets[0] + line + brackets[1];
  return brackets[0] + '\n  ' + indent + parts.join(',\n  ' + indent) + '\n' + indent + brackets[1];
}

/** @param {any} value @param {object[]} above @returns {string} */
function inspect(value, above) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'function') {
    var description = shell.descriptionOf(value);
    return description ? '[function ' + description.usage + ']' : '[function]';
  }
  if (Object(value) !== value || value instanceof Xml || value instanceof Error || value instanceof RegExp) {
    return String(value);
  }
  if (value instanceof Date) return JSON.stringify(value);
  if (value instanceof Uint8Array) return '[' + value.length + ' bytes]';
  if (above.indexOf(value) >= 0) return '[circular]';
  var indent = '  '.repeat(above.length);
  var path = above.concat([value]);
  if (Array.isArray(value)) return enclose('[]', value.map(function (item) { return inspect(item, path); }), indent);
  return enclose('{}', Object.keys(value).map(function (name) {
    return JSON.stringify(name) + ': ' + inspect(value[name], path);
  }), indent);
}

/** @param {ArrayLike<any>} values */
function lineOf(values) {
  return Array.prototype.map.call(values, function (value) {
    return typeof value === 'string' ? value : inspect(value, []);
  }).join(' ');
}

function print() {
  native.print(1, lineOf(arguments) + '\n');
}

function complain() {
  native.print(2, lineOf(arguments) + '\n');
}

shell.define('print', print, 'print(VALUE, ...)', 'Prints a line: strings and XML as they are, other data as JSON.');
shell.define('console', { log: print, error: complain }, 'console.error(VALUE, ...)',
  'The same to stderr.\nconsole.log is print.');

module.exports = {
  lineOf: lineOf,
  /** @param {any} value of a statement at the prompt */
  show: function (value) {
    if (value !== undefined) native.print(1, inspect(value, []) + '\n');
  },
};
