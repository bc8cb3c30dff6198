// Servers on this machine, each a site with a store of its own. In a record, `broker: true` is the local nats-server.
'use strict';

var broker = require('./broker');
var native = require('./native');
var programs = require('./programs');
var servers = require('./servers');
var shell = require('./shell');

/** @typedef {import('./programs').Entry} Entry */

/** @type {Entry[]} Of the nodes that end with this shell. */
var dependents = [];

/** @param {string} name */
function folderOf(name) {
  if (!/^[\w-]{1,64}$/.test(shell.expect(name, 'string', "a node's name"))) {
    throw shell.fault('InvalidInput', "a node's name has up to 64 letters, digits, _ and -");
  }
  return programs.home() + '/' + name;
}

function allRecords() {
  return /** @type {Entry[]} */ (native.listFolder(programs.home()).sort().map(function (name) {
    return programs.recordOf(programs.home() + '/' + name);
  }).filter(Boolean));
}

/** @param {string} name */
function recordOf(name) {
  var record = programs.recordOf(folderOf(name));
  if (record) return record;
  throw shell.fault('NotFound', 'there is no node ' + JSON.stringify(name) +
    native.nearest(name, allRecords().map(function (each) { return each.name; })));
}

function usersOfBroker() {
  return allRecords().filter(function (record) { return record.broker === true; });
}

/**
 * Changes nodes, and then lets go of the local broker if none needs it. Its data is kept for stopped ones.
 * @template T @param {() => T} work
 */
function change(work) {
  return programs.alone(function () {
    return shell.ensure(work, function () {
      var users = usersOfBroker();
      if (!users.some(programs.isRunning)) broker.stop();
      if (!users.length) broker.remove();
    });
  });
}

/** @param {Entry} record */
function brokerUrl(record) {
  return record.broker === true ? broker.start(usersOfBroker().some(programs.isRunning)) : record.broker;
}

/** @param {string} name */
function emptyApp(name) {
  var app = folderOf(name) + '/app';
  native.makeFolder(app);
  native.writeFile(app + '/lather.yaml', 'name: node\nnetwork: {site: "' + name + '", report: 1s}\n', false);
  return app;
}

/** @param {Entry} record @param {number | string} port */
function launch(record, port) {
  var folder = folderOf(record.name);
  if (programs.isRunning(programs.recordOf(folder))) {
    throw shell.fault('Conflict', 'the node ' + record.name + ' is running already; nodes.get() finds it');
  }
  var words = [native.absolute('/proc/self/exe'), 'serve', record.app || emptyApp(record.name), '--name', record.name,
    '--listen', '127.0.0.1:' + port, '--data', folder + '/data'];
  if (!record.keep) dependents.push(record);
  programs.start(folder, record, {
    what: 'the node ' + record.name,
    words: record.broker ? words.concat('--broker', brokerUrl(record)) : words,
    env: Object.assign({ SITE: record.name }, record.env),
    ready: /^listening on (\S+)\n/m,
    urlOf: String,
  });
}

/** @param {Entry} record */
function portOf(record) {
  return String(record.url).replace(/.*:/, '');
}

/** @param {string} name */
function get(name) {
  var record = recordOf(name);
  /** @type {any} */
  var node = { name: name, url: record.url };
  Object.defineProperty(node, 'running', {
    enumerable: true,
    get: function () { return programs.isRunning(programs.recordOf(folderOf(name))); },
  });
  Object.defineProperty(node, 'pid', {
    get: function () { return node.running ? Object(recordOf(name).program).pid : undefined; },
  });
  shell.hide(node, 'folder', folderOf(name));
  servers.addMethod(node, 'log', function () { return programs.logOf(node.folder); }, '()',
    'What it has logged since its start.');
  servers.addMethod(node, 'start', function () {
    change(function () { launch(recordOf(name), portOf(recordOf(name))); });
  }, '()', 'Starts it again as it was, on the same port.');
  servers.addMethod(node, 'stop', function () {
    change(function () { programs.stop(recordOf(name)); });
  }, '()', 'Stops it, and keeps its store.');
  servers.addMethod(node, 'remove', function () {
    change(function () {
      programs.stop(recordOf(name));
      native.removeFolder(node.folder);
    });
  }, '()', 'Stops it, and deletes its store and its log.');
  return shell.describe(servers.equip(node, {}), 'node', 'A server on this machine. It has name, url and folder.');
}

function list() {
  return allRecords().map(function (record) { return get(record.name); });
}

/** @param {any} given */
function brokerOption(given) {
  return typeof given === 'boolean' || given === undefined ? given : shell.expect(given, 'string', 'the broker');
}

/** @param {string} name @param {object} [options] */
function start(name, options) {
  var given = shell.options(options, ['app', 'port', 'keep', 'broker', 'env']);
  var record = {
    name: name,
    app: given.app === undefined ? undefined : native.absolute(given.app),
    keep: Boolean(given.keep),
    broker: brokerOption(given.broker),
    env: given.env,
  };
  change(function () {
    // A stored flow knows its other sites by their URLs.
    var earlier = given.port === undefined && programs.recordOf(folderOf(name));
    var port = earlier && earlier.url ? portOf(earlier) : 0;
    try {
      launch(record, given.port || port);
    } catch (/** @type {any} */ error) {
      if (!port || !/in use/.test(error.message)) throw error;
      launch(record, 0);
    }
  });
  return get(name);
}

/**
 * An app of the user's may call its site anything, so those are only counted.
 * @param {any} node @param {Entry[]} records
 */
function isLinked(node, records) {
  var up = node.links().xpath('link[@kind = "site" and @state = "up"]/@id');
  return up.length >= records.length - 1 && records.every(function (other) {
    return other.app || other.name === node.name || up.indexOf(other.name) >= 0;
  });
}

/** @param {any[]} group of nodes, or their names @param {object} [options] */
function link(group, options) {
  if (!Array.isArray(group)) throw shell.fault('InvalidInput', 'give the nodes as a list: nodes.link([a, b])');
  var given = shell.options(options, ['broker', 'timeout']);
  var wanted = brokerOption(given.broker) || true;
  var names = group.map(function (node) { return Object(node).name || node; }).filter(function (name, i, all) {
    return all.indexOf(name) === i;
  });
  var records = change(function () {
    var found = names.map(recordOf);
    brokerUrl({ broker: wanted });
    found.forEach(function (record) {
      if (record.broker === wanted && programs.isRunning(record)) return;
      programs.stop(record);
      launch(Object.assign(record, { broker: wanted }), portOf(record));
    });
    return found;
  });
  names.map(get).forEach(function (node) {
    shell.until(function () { return isLinked(node, records); }, shell.timeout(given), 'the links of ' + node.name);
  });
}

shell.atEnd(function () {
  if (dependents.length) change(function () { dependents.forEach(programs.stop); });
});

shell.define('nodes', {
  start: shell.describe(start, 'nodes.start(NAME, OPTIONS)', 'Starts a node, and returns it once it listens.\n' +
    'The options are app (a folder; by default an empty app), port (by default its last, if that is free), env,\n' +
    'keep (it outlives the shell), and broker (a URL of NATS, or true for a local one).'),
  link: shell.describe(link, 'nodes.link(NODES, OPTIONS)', 'Links a list of nodes, and waits until links are up.\n' +
    'It restarts those that are not linked yet. The options are timeout, and broker: by default a local nats-server.'),
  list: shell.describe(list, 'nodes.list()', 'Every node that has been started and not removed, by any shell.'),
  get: shell.describe(get, 'nodes.get(NAME)', 'One of those.'),
}, 'nodes', 'Starts, links, finds and stops servers on this machine.');

module.exports = { list: list };
