// Bytes as values and back, by the option `as`.
'use strict';

var native = require('./native');
var shell = require('./shell');
var Xml = require('./xml').Xml;

/** @type {Record<string, (content: any, charset?: string) => any>} */
var READERS = {
  bytes: function (content) { return typeof content === 'string' ? new TextEncoder().encode(content) : content; },
  text: textOf,
  lines: function (content, charset) {
    var text = textOf(content, charset);
    return text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [];
  },
  json: function (content) { return native.readJson(content); },
  xml: function (content, charset) { return new Xml(native.readXml(content, charset)); },
};

/** @param {import('./native').Bytes} content @param {string} [charset] */
function textOf(content, charset) {
  return typeof content === 'string' ? content : native.readText(content, charset);
}

/** @param {string} format */
function reader(format) {
  if (Object.keys(READERS).indexOf(format) < 0) {
    throw shell.fault('InvalidInput', 'the option "as" is one of ' + Object.keys(READERS).join(', '));
  }
  return READERS[format];
}

/** @param {any} value @returns {{body: import('./native').Bytes, type: string}} */
function encode(value) {
  if (value === undefined) throw shell.fault('InvalidInput', 'there is no value to write');
  if (typeof value === 'string') return { body: value, type: 'text/plain; charset=utf-8' };
  if (value instanceof Uint8Array) return { body: value, type: 'application/octet-stream' };
  if (value instanceof Xml) return { body: value.markup, type: 'application/xml; charset=utf-8' };
  return { body: native.writeJson(value), type: 'application/json' };
}

/**
 * For a file or a connection, where XML and JSON end with a line's end, so that they can be followed.
 * @param {any} value
 */
function encodeInStream(value) {
  var body = encode(value).body;
  return body === value ? body : body + '\n';
}

module.exports = { reader: reader, encode: encode, encodeInStream: encodeInStream };
