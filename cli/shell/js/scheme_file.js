'use strict';

var formats = require('./formats');
var native = require('./native');
var shell = require('./shell');
var uris = require('./uris');

/**
 * Only the form with two slashes is percent-encoded, as in RFC 8089.
 * @param {string} uri
 */
function pathOf(uri) {
  if (!uri.startsWith('file://')) return uri.replace(/^file:/, '');
  var local = /^file:\/\/(?:localhost)?(\/.*)$/.exec(uri);
  if (!local) throw shell.fault('InvalidInput', 'a file is file:PATH, or file:///PATH from the root');
  return decodeURIComponent(local[1]);
}

/** @param {string} path */
function formatOf(path) {
  return /\.json$/i.test(path) ? 'json' : /\.(xml|xsd|wsdl|xslt?|svg)$/i.test(path) ? 'xml' : 'text';
}

uris.add({
  names: ['file'],
  usage: 'file:PATH',
  options: { read: ['as'], write: ['append'], follow: ['as', 'from'] },

  read: function (uri, options) {
    var decode = formats.reader(options.as || formatOf(uri));
    return decode(shell.using(native.openFile(pathOf(uri)), function (feed) { return native.rest(feed, Infinity); }));
  },

  write: function (uri, value, options) {
    native.writeFile(pathOf(uri), formats.encodeInStream(value), Boolean(options.append));
  },

  follow: function (uri, watch, options) {
    var from = options.from || 'now';
    if (from !== 'now' && from !== 'start') throw shell.fault('InvalidInput', 'a file is followed from now or start');
    shell.using(native.openFile(pathOf(uri), from), function (feed) { uris.followLines(feed, watch, options); });
  },
});
