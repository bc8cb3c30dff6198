'use strict';

var formats = require('./formats');
var shell = require('./shell');
var uris = require('./uris');
var web = require('./web');

var OPTIONS = ['as', 'headers', 'timeout'].concat(web.LOGIN_OPTIONS);

/** @param {string} url @param {Record<string, any>} options */
function requestOf(url, options) {
  /** @type {Record<string, string>} */
  var headers = {};
  Object.keys(shell.expect(options.headers || {}, 'object', 'the headers')).forEach(function (name) {
    headers[name] = String(options.headers[name]);
  });
  return { url: url, login: web.loginOf(options, web.isOurs(url)), headers: headers };
}

/** @param {string} type */
function formatOf(type) {
  if (/^[^;]*[/+]json\s*(;|$)/i.test(type)) return 'json';
  if (/^[^;]*[/+]xml\s*(;|$)/i.test(type)) return 'xml';
  return !type || /^text\//i.test(type) ? 'text' : 'bytes';
}

/** @param {Parameters<typeof web.send>[0]} request @param {Record<string, any>} options */
function exchange(request, options) {
  var wanted = options.as && formats.reader(options.as);
  var reply = web.send(request, shell.timeout(options));
  var type = reply.headers['content-type'] || '';
  var charset = /;\s*charset="?([\w.:-]+)/i.exec(type);
  var decode = wanted || formats.reader(reply.body.length ? formatOf(type) : 'text');
  var body = decode(reply.body, charset ? charset[1] : undefined);
  return options.whole ? { status: reply.status, headers: reply.headers, body: body } : body;
}

uris.add({
  names: ['http', 'https'],
  usage: 'http://HOST/PATH, https://HOST/PATH',
  options: { read: OPTIONS.concat('whole'), write: OPTIONS.concat('whole', 'method', 'type'), follow: OPTIONS },

  read: function (url, options) {
    return exchange(Object.assign(requestOf(url, options), { method: 'GET' }), options);
  },

  write: function (url, value, options) {
    var content = value === undefined ? {} : formats.encode(value);
    var type = options.type === undefined ? {} : { type: String(options.type) };
    var method = { method: String(options.method || 'POST') };
    return exchange(Object.assign(requestOf(url, options), method, content, type), options);
  },

  follow: function (url, watch, options) {
    var decode = formats.reader(options.as || 'text');
    web.listen(requestOf(url, options), shell.timeout(options), function (feed, type) {
      if (!/^text\/event-stream/i.test(type)) return uris.followLines(feed, watch, options);
      for (var message = web.nextMessage(feed, watch); message; message = web.nextMessage(feed, watch)) {
        if (message.data !== undefined) watch.give(decode(message.data));
      }
    });
  },
});
