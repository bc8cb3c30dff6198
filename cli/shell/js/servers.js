// A running lather: its management service, its tasks, its topics and its links.
'use strict';

var native = require('./native');
var services = require('./services');
var shell = require('./shell');
var uris = require('./uris');
var web = require('./web');
var xml = require('./xml');

var LOGIN = Symbol('login');
var LINK_ATTRIBUTES = ['id', 'kind', 'state'];

/** @type {any} */
var current;

/** @param {any} server */
function linksOf(server) {
  return xml.element('links', {}, (server.management.ListLinks().link || []).map(function (/** @type {any} */ link) {
    var figures = Object.keys(link).filter(function (name) { return LINK_ATTRIBUTES.indexOf(name) < 0; });
    return xml.element('link', { id: link.id, kind: link.kind, state: link.state },
      [xml.xml(link.state === 'up', 'up')].concat(figures.map(function (name) { return xml.xml(link[name], name); })));
  }));
}

/** @param {any} server @param {string} uri @param {object} [options] */
function aimed(server, uri, options) {
  return /^topic:/.test(uri) ? Object.assign({ server: server }, options) : options;
}

/** @param {any} server @param {string} name @param {Function} method @param {string} usage @param {string} text */
function addMethod(server, name, method, usage, text) {
  shell.hide(server, name, shell.describe(method, name + usage, text));
}

/** @param {any} server */
function addVerbs(server) {
  /** @type {typeof uris.read} */
  var read = function (uri, options) { return uris.read(uri, aimed(server, uri, options)); };
  /** @type {typeof uris.write} */
  var write = function (uri, value, options) { return uris.write(uri, value, aimed(server, uri, options)); };
  /** @type {typeof uris.follow} */
  var follow = function (uri, take, options) { uris.follow(uri, take, aimed(server, uri, options)); };
  addMethod(server, 'read', read, '(URI, OPTIONS)', 'read(), with the topics of this server.');
  addMethod(server, 'write', write, '(URI, VALUE, OPTIONS)', 'write(), likewise.');
  addMethod(server, 'follow', follow, '(URI, FUNCTION, OPTIONS)', 'follow(), likewise.');
}

/**
 * Makes a server of an object that has a `url`.
 * @param {any} server @param {Record<string, any>} given
 */
function equip(server, given) {
  var settings = native.settings();
  var login = web.loginOf(given, true);
  /** @param {string} path @param {boolean} isBuiltIn */
  function open(path, isBuiltIn) {
    var options = Object.assign({ security: settings.security, reliable: settings.reliable }, given);
    options.endpoint = server.url + path;
    // Only the server's own copy of a WSDL has its policy.
    return services.open(isBuiltIn && !options.security ? null : options.endpoint + '?wsdl', options, login);
  }
  shell.hide(server, LOGIN, login);
  shell.hideLazily(server, 'management', function () { return open('/management', true); });
  shell.hideLazily(server, 'tasks', function () { return open('/tasks', false); });
  addMethod(server, 'links', function () { return linksOf(server); }, '()', 'Its links and their figures, as XML.');
  addVerbs(server);
  return shell.describe(server, 'server', 'A lather at `url`, with the services `management` and `tasks`.');
}

/** @param {string} [url] @param {Record<string, any>} [options] */
function connect(url, options) {
  var root = url === undefined ? native.settings().url : shell.expect(url, 'string', 'the URL').replace(/\/+$/, '');
  if (!/^https?:\/\/./.test(root)) throw shell.fault('InvalidInput', 'a server is http://HOST:PORT or https://HOST');
  return equip({ url: root }, shell.options(options, ['timeout', 'security', 'reliable'].concat(web.LOGIN_OPTIONS)));
}

/**
 * The server that an option names: itself, its URL, or with none the shell's.
 * @param {any} [server]
 */
function of(server) {
  if (server === undefined) return current || (current = connect());
  return LOGIN in Object(server) ? server : connect(shell.expect(server, 'string', 'a server that is no node'));
}

/** @param {any} server @param {string} path @returns {import('./native').Request} */
function request(server, path) {
  var found = of(server);
  return { url: found.url + path, login: found[LOGIN] };
}

shell.defineLazily('management', function () { return of().management; },
  "The server's management service, which has all that the console shows.");
shell.defineLazily('tasks', function () { return of().tasks; }, "The server's tasks, as a service.");
shell.define('links', function (/** @type {any} */ server) { return of(server).links(); }, 'links(SERVER)',
  "A server's links and their figures, as XML.\nxpath(links(), '//link[avgLatency>5.0]/@id') names the slow ones.");
shell.define('connect', connect, 'connect(URL, OPTIONS)', 'Another server, with its management, tasks and topics.\n' +
  "It has the shell's login, unless the options user and password, or token, are given. The others are timeout,\n" +
  'security and reliable.');

module.exports = { of: of, equip: equip, addMethod: addMethod, request: request };
