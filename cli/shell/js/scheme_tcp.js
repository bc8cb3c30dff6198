'use strict';

var formats = require('./formats');
var native = require('./native');
var shell = require('./shell');
var uris = require('./uris');

var TIME_TO_HANG_UP = 1000;

/**
 * @template T @param {string} uri @param {Record<string, any>} options @param {boolean} saysNoMore
 * @param {(feed: number) => T} work
 */
function converse(uri, options, saysNoMore, work) {
  var address = /^tcp:\/\/((?:[\w.-]+|\[[\da-f:.]+\]):\d{1,5})\/?$/i.exec(uri);
  if (!address) throw shell.fault('InvalidInput', 'a TCP peer is tcp://HOST:PORT');
  var request = options.send === undefined ? undefined : formats.encodeInStream(options.send);
  return shell.using(native.openTcp(address[1], shell.timeout(options)), function (feed) {
    if (request !== undefined) native.send(feed, request, shell.timeout(options), saysNoMore);
    return work(feed);
  });
}

/**
 * To close with bytes unread would reset the connection, and the peer could lose ours.
 * @param {number} feed
 */
function awaitHangUp(feed) {
  try {
    native.rest(feed, TIME_TO_HANG_UP);
  } catch (/** @type {any} */ error) {
    if (error.code !== 'Timeout') throw error;
  }
}

uris.add({
  names: ['tcp'],
  usage: 'tcp://HOST:PORT',
  options: { read: ['as', 'send', 'timeout'], write: ['timeout'], follow: ['as', 'send', 'timeout'] },

  read: function (uri, options) {
    var decode = formats.reader(options.as || 'text');
    return decode(converse(uri, options, true, function (feed) { return native.rest(feed, shell.timeout(options)); }));
  },

  write: function (uri, value, options) {
    converse(uri, { send: formats.encodeInStream(value), timeout: options.timeout }, true, awaitHangUp);
  },

  follow: function (uri, watch, options) {
    converse(uri, options, false, function (feed) { uris.followLines(feed, watch, options); });
  },
});
