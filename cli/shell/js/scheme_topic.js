// Topics, by the routes that docs/events.md describes.
'use strict';

var formats = require('./formats');
var native = require('./native');
var servers = require('./servers');
var shell = require('./shell');
var uris = require('./uris');
var web = require('./web');
var xml = require('./xml');

var FILTERS = ['from', 'sql', 'xpath', 'regex', 'tags'];
var SELECTION = ['server', 'timeout', 'namespaces'].concat(FILTERS);
/** @type {Record<string, string>} */
var FIELDS = {
  id: 'Lather-Id',
  publisher: 'Lather-Publisher',
  tags: 'Lather-Tags',
  priority: 'Lather-Priority',
  lifetime: 'Lather-Lifetime',
  occurred: 'Lather-Occurred',
  follows: 'Lather-Follows',
  replyTo: 'Lather-Reply-To',
};
var LARGEST_PULL = 1000;
var MOST_READ = 100000;
var PAUSE_BETWEEN_TRIES = 250;

/** @param {string} uri */
function topicOf(uri) {
  var topic = /^topic:\/\/(.+)$/.exec(uri);
  if (!topic) throw shell.fault('InvalidInput', 'a topic is such as topic://orders/new');
  return topic[1];
}

/**
 * Lists of tags and of ids have no escapes, so what would be read as a further item is refused.
 * @param {any} value @param {RegExp} separator
 */
function itemOf(value, separator) {
  var text = String(value);
  var found = separator.exec(text);
  if (!found) return text;
  throw shell.fault('InvalidInput', JSON.stringify(text) + ' cannot be among tags or ids, as it has "' +
    found[0] + '"');
}

/** @param {any} value */
function textOf(value) {
  if (value instanceof Date) return value.toISOString();
  if (Object(value) !== value) return String(value);
  if (Array.isArray(value)) return value.map(function (item) { return itemOf(item, /,/); }).join(',');
  return Object.keys(value).map(function (name) {
    return itemOf(name, /[,=]/) + '=' + itemOf(value[name], /,/);
  }).join(',');
}

/** @param {string} uri @param {Record<string, any>} options */
function selectionOf(uri, options) {
  /** @type {Record<string, any>} */
  var selection = { topic: topicOf(uri) };
  FILTERS.forEach(function (name) {
    if (options[name] !== undefined) selection[name] = textOf(options[name]);
  });
  return selection;
}

/** @param {Record<string, any>} event */
function eventOf(event) {
  if (event.xml !== undefined) {
    event.body = new xml.Xml(event.xml);
    delete event.xml;
  }
  return xml.withForm(event, function () {
    var attributes = { topic: event.topic, offset: event.offset, time: event.time, id: event.id, origin: event.origin };
    return xml.element('event', attributes, [event.body instanceof xml.Xml ? event.body : xml.xml(event.body, 'body')]);
  });
}

/** @param {Record<string, any>} options @param {string} method @param {string} path @param {object} [more] */
function ask(options, method, path, more) {
  var request = Object.assign(servers.request(options.server, path), { method: method }, more);
  return web.send(request, shell.timeout(options));
}

/** @param {{reason: string}} gap */
function warnOf(gap) {
  shell.warn('events may be missing: ' + gap.reason);
}

/**
 * Up to the log's head as it is now, so that it ends on a busy topic too.
 * @param {string} path of a subscription @param {Record<string, any>} options
 */
function pullAll(path, options) {
  var wanted = Math.min(uris.countOf(options), MOST_READ + 1);
  var head = native.readJson(ask(options, 'GET', path).body).head;
  /** @type {object[]} */
  var events = [];
  for (var received = 0; received < head && events.length < wanted;) {
    var query = '/events?most=' + Math.min(wanted - events.length, LARGEST_PULL) + '&received=' + received;
    var pulled = native.readJson(ask(options, 'GET', path + query).body).events;
    received = pulled.length ? pulled[pulled.length - 1].offset : head;
    events.push.apply(events, pulled.map(eventOf));
  }
  if (events.length > MOST_READ) {
    throw shell.fault('LimitExceeded', 'there are more than 100,000 events; give count or from, or use follow()');
  }
  return xml.withForm(events, function () {
    return xml.element('events', {}, events.map(function (event) { return xml.xml(event); }));
  });
}

/**
 * Gives the events of one connection, and keeps in `place` the field by which the next one goes on.
 * @param {number} feed @param {import('./uris').Watch} watch @param {{headers?: Record<string, string>}} place
 * @param {(event: object) => void} give
 */
function readStream(feed, watch, place, give) {
  for (var message = web.nextMessage(feed, watch); message; message = web.nextMessage(feed, watch)) {
    var data = message.data === undefined ? undefined : native.readJson(message.data);
    if (message.id) place.headers = { 'Last-Event-ID': message.id };
    if (message.event === 'end') throw shell.fault('Cancelled', 'the server ended the stream: ' + data.reason);
    if (message.event === 'gap') warnOf(data);
    else if (data) give(eventOf(data));
  }
}

/** @param {string} uri @param {Record<string, any>} options */
function streamPath(uri, options) {
  var selection = selectionOf(uri, options);
  Object.keys(options.namespaces || {}).forEach(function (prefix) {
    selection['namespaces.' + prefix] = options.namespaces[prefix];
  });
  return '/events?' + Object.keys(selection).map(function (name) {
    return encodeURIComponent(name) + '=' + encodeURIComponent(selection[name]);
  }).join('&');
}

/**
 * Once it has been listening, it rides out the server's absence. What the user's function throws is never that.
 * @param {string} uri @param {import('./uris').Watch} watch @param {Record<string, any>} options
 */
function follow(uri, watch, options) {
  var request = servers.request(options.server, streamPath(uri, options));
  var isGiving = false;
  var isCutOff = false;

  /** @param {number} feed */
  function listen(feed) {
    isCutOff = false;
    readStream(feed, watch, request, function (event) {
      isGiving = true;
      watch.give(event);
      isGiving = false;
    });
  }

  while (watch.left()) {
    try {
      web.listen(request, shell.timeout(options), listen);
    } catch (/** @type {any} */ error) {
      var isAway = !isGiving && (error.code === 'Unavailable' || error.code === 'Timeout' || error.status >= 500);
      if (!isAway || !request.headers) throw error;
    }
    if (watch.left() && !isCutOff) shell.warn('the server is gone; trying again');
    isCutOff = true;
    native.sleep(Math.min(watch.left(), PAUSE_BETWEEN_TRIES));
  }
}

uris.add({
  names: ['topic'],
  usage: 'topic://PATTERN',
  options: {
    read: SELECTION.concat('count'),
    write: ['server', 'timeout'].concat(Object.keys(FIELDS)),
    follow: SELECTION,
  },

  read: function (uri, options) {
    var terms = { from: 'start', expires: '1h', namespaces: options.namespaces };
    Object.assign(terms, selectionOf(uri, options));
    var made = native.readJson(ask(options, 'POST', '/subscriptions', formats.encode(terms)).body);
    var path = '/subscriptions/' + encodeURIComponent(made.id);
    var isEnded = false;
    if (made.gap) warnOf(made.gap);
    return shell.ensure(function () { return pullAll(path, options); }, function () {
      if (!isEnded) ask(options, 'DELETE', path);
      isEnded = true;
    });
  },

  write: function (uri, value, options) {
    /** @type {Record<string, string>} */
    var headers = {};
    Object.keys(FIELDS).forEach(function (name) {
      if (options[name] !== undefined) headers[FIELDS[name]] = textOf(options[name]);
    });
    var isPlain = typeof value === 'string' || value instanceof Uint8Array;
    var content = isPlain ? { body: native.writeJson(value), type: 'application/json' } : formats.encode(value);
    var path = '/publish/' + topicOf(uri).split('/').map(encodeURIComponent).join('%2F');
    var offset = ask(options, 'POST', path, Object.assign({ headers: headers }, content)).headers['lather-offset'];
    return offset === undefined ? undefined : native.readJson(offset);
  },

  follow: follow,
});
