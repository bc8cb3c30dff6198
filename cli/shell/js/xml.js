// XML as a value, and XPath over anything that can be seen as XML.
'use strict';

var native = require('./native');
var shell = require('./shell');

var OWN_FORM = Symbol('xml');

/** @constructor @param {string} markup one well-formed element */
function Xml(markup) {
  this.markup = markup;
}

Xml.prototype.toString = function () {
  return this.markup;
};

Xml.prototype.toJSON = Xml.prototype.toString;

/** @param {string} path @param {object} [namespaces] */
Xml.prototype.xpath = function (path, namespaces) {
  return xpath(this, path, namespaces);
};

Xml.prototype.text = function () {
  return xpath(this, 'string(.)');
};

Xml.prototype.fields = function () {
  return native.readFields(this.markup);
};

shell.describe(Xml.prototype, 'XML',
  'An element. It has xpath(PATH, NAMESPACES), text(), fields() for its content as an object, and markup.');

/** @param {any} value @param {string} [name] of the element that a value becomes @returns {Xml} */
function xml(value, name) {
  if (value instanceof Xml) return value;
  if (name !== undefined) return new Xml(native.writeXml(value, shell.expect(name, 'string', 'the name')));
  if (typeof value === 'string' || value instanceof Uint8Array) return new Xml(native.readXml(value));
  return Object(value)[OWN_FORM] ? value[OWN_FORM]() : xml(value, 'data');
}

/** @param {any} value @param {string} path @param {object} [namespaces] @returns {any} */
function xpath(value, path, namespaces) {
  var found = native.xpath(xml(value).markup, shell.expect(path, 'string', 'the XPath'), namespaces);
  if (!Array.isArray(found)) return found;
  return found.map(function (node) { return typeof node === 'string' ? node : new Xml(node.markup); });
}

/**
 * Says what xml() makes of a result.
 * @template {object} T @param {T} result @param {() => Xml} make
 */
function withForm(result, make) {
  shell.hide(result, OWN_FORM, make);
  return result;
}

/**
 * An element round children that are XML already. An attribute that is undefined is left out.
 * @param {string} name @param {Record<string, any>} attributes @param {Xml[]} children
 */
function element(name, attributes, children) {
  return new Xml(native.writeElement(name, attributes, children));
}

shell.define('xml', xml, 'xml(VALUE, NAME)', 'Parses text as XML, or turns any result into XML.\n' +
  'A member becomes a child, and a list repeats it. NAME is that of the outer element; the default is data.');
shell.define('xpath', xpath, 'xpath(VALUE, PATH, NAMESPACES)', 'XPath 1.0 over any result.\n' +
  'It gives a number, a string, a boolean, or a list in which elements are XML and other nodes are strings.\n' +
  "NAMESPACES is such as {p: 'urn:p'}. The outer element's prefixes are bound too, and _ is its default namespace.");

module.exports = { Xml: Xml, xml: xml, withForm: withForm, element: element };
