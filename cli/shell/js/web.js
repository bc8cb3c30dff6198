// What the users of HTTP share: whose login goes where, refusals, and server-sent events.
'use strict';

var native = require('./native');
var shell = require('./shell');

var LOGIN_OPTIONS = ['user', 'password', 'token'];
var LARGEST_MESSAGE = 64 * 1024 * 1024;

/** @param {string} url */
function isOurs(url) {
  return (url + '/').startsWith(native.settings().url + '/');
}

/**
 * That which the options give; or else, where it is `trusted`, the shell's.
 * @param {Record<string, any>} options @param {boolean} trusted @returns {import('./native').Login}
 */
function loginOf(options, trusted) {
  if (options.user !== undefined || options.password !== undefined) {
    return {
      user: shell.expect(options.user, 'string', 'the user'),
      password: shell.expect(options.password, 'string', 'the password'),
    };
  }
  if (options.token === undefined) return trusted;
  if (/[\r\n]/.test(shell.expect(options.token, 'string', 'the token'))) {
    throw shell.fault('InvalidInput', 'a token is one line');
  }
  return { token: options.token };
}

/**
 * A lather's own fault where the body is one, and otherwise such as Http404.
 * @param {number} status @param {Uint8Array} body @param {string} reason
 */
function refusal(status, body, reason) {
  var own;
  try {
    own = native.readJson(body).fault;
  } catch (notJson) {
    own = undefined;
  }
  var error = own && own.code && own.reason ? shell.fault(own.code, own.reason) : shell.fault('Http' + status, reason);
  return Object.assign(error, { status: status, body: new TextDecoder().decode(body) });
}

/** @param {Parameters<typeof native.http>[0]} request @param {number} timeout */
function send(request, timeout) {
  var reply = native.http(request, timeout);
  if (reply.refusal) throw refusal(reply.status, reply.body, reply.refusal);
  return reply;
}

/**
 * @param {import('./native').Request} request @param {number} timeout
 * @param {(feed: number, type: string) => void} work
 */
function listen(request, timeout, work) {
  var reply = native.openHttp(request, timeout);
  shell.using(reply.feed, function (feed) {
    if (reply.status < 300) return work(feed, reply.type);
    throw refusal(reply.status, native.rest(feed, timeout), reply.origin + ' answered ' + reply.status);
  });
}

/**
 * The next server-sent event (HTML §9.2.6), with or without data; or nothing, once the feed or the watch is over.
 * @param {number} feed @param {import('./uris').Watch} watch
 * @returns {{id?: string, event?: string, data?: string} | undefined}
 */
function nextMessage(feed, watch) {
  /** @type {Record<string, string>} */
  var message = {};
  var data = [];
  for (var size = 0; watch.left();) {
    var line = native.nextLine(feed, watch.left());
    if (line === undefined) break;
    if (!line) return data.length ? Object.assign(message, { data: data.join('\n') }) : message;
    var field = /^(id|event|data)(?:: ?|$)/.exec(line);
    size += line.length;
    if (size > LARGEST_MESSAGE) throw shell.fault('LimitExceeded', 'a server-sent event has more than 64 MiB');
    if (field && field[1] === 'data') data.push(line.slice(field[0].length));
    else if (field) message[field[1]] = line.slice(field[0].length);
  }
  return undefined;
}

module.exports = {
  LOGIN_OPTIONS: LOGIN_OPTIONS,
  isOurs: isOurs,
  loginOf: loginOf,
  send: send,
  listen: listen,
  nextMessage: nextMessage,
};
