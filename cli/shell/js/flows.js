// Dataflows. Each server that has a stage keeps the whole definition, as its part, and runs its own stages.
'use strict';

var native = require('./native');
var nodes = require('./nodes');
var servers = require('./servers');
var shell = require('./shell');
var sites = require('./sites');
var stages = require('./stages');

/**
 * `seen` has, by a server's URL, the canonical definition that was last found or saved there.
 * @typedef {{name: string, home: any, stages: any[], seen: Record<string, string>}} Plan
 */
/** @typedef {import('./sites').Part} Part */

/** @param {Plan} plan @param {any} stage */
function serverOf(plan, stage) {
  return stage.server || (plan.home = servers.of(plan.home));
}

/** @param {Plan} plan @returns {Part[]} */
function partsOf(plan) {
  /** @type {Record<string, Part>} */
  var byUrl = {};
  plan.stages.forEach(function (stage) {
    var server = serverOf(plan, stage);
    var part = byUrl[server.url] = byUrl[server.url] || { server: server, site: undefined };
    part.site = part.site || stage.settings.site || server.name;
  });
  var parts = Object.keys(byUrl).map(function (url) { return byUrl[url]; });
  parts.forEach(function (part) {
    if (parts.length === 1) part.site = undefined;
    else if (!part.site) throw shell.fault('InvalidInput', 'give a stage at ' + part.server.url + ' the option site');
  });
  return parts.length ? parts : [{ server: servers.of(plan.home), site: undefined }];
}

/** @param {Plan} plan @param {Part[]} parts */
function definitionOf(plan, parts) {
  return plan.stages.map(function (stage) {
    var url = serverOf(plan, stage).url;
    var site = parts.filter(function (part) { return part.server.url === url; })[0].site;
    return Object.assign({}, stage.settings, { site: site, server: site && url });
  });
}

/**
 * A text that is the same for a definition and for what a server gives back of it.
 * @param {any} value @returns {string}
 */
function canonical(value) {
  if (Array.isArray(value)) return value.map(canonical).join();
  if (Object(value) !== value) return value === undefined ? '' : JSON.stringify(String(value));
  return '{' + Object.keys(value).sort().map(function (name) {
    var text = canonical(value[name]);
    return text && name + ':' + text;
  }).join('') + '}';
}

/**
 * A login goes only to servers that the user has named, or started here, and never to one that a definition names.
 * @param {string} url @param {any[]} known
 */
function knownServer(url, known) {
  return known.concat(nodes.list()).filter(function (server) { return server.url === url; })[0];
}

/** @param {Plan} plan @param {any[]} found @param {Part[]} parts */
function removeDeserted(plan, found, parts) {
  var urls = parts.map(function (part) { return part.server.url; });
  var earlier = found.filter(Boolean)[0];
  (earlier ? earlier.stage : []).forEach(function (/** @type {any} */ stage) {
    if (!stage.server || urls.indexOf(stage.server) >= 0) return;
    urls.push(stage.server);
    var server = knownServer(stage.server, []);
    if (!server || !server.running) shell.warn('the flow ' + plan.name + ' may still have a part at ' + stage.server);
    else sites.steer(plan.name, [{ server: server, site: stage.site }], [{ operation: 'DeleteFlow' }], 'NotFound');
  });
}

/** @param {any} stored a part that is about to get the definition @param {any[]} definition */
function warnOfBacklogs(stored, definition) {
  (stored ? stored.status : []).forEach(function (/** @type {any} */ status) {
    var stays = definition.some(function (stage) { return stage.name === status.name && stage.site === stored.site; });
    if (stays || !status.lag) return;
    shell.warn('the stage ' + status.name + ' of ' + stored.name + ' goes, with a lag of ' + status.lag +
      "; a new stage gets those records only with from: 'start'");
  });
}

/**
 * A flow that is stored as it is goes on undisturbed.
 * @param {Plan} plan
 */
function save(plan) {
  if (!plan.stages.length) throw shell.fault('InvalidInput', 'the flow ' + plan.name + ' has no stage');
  var parts = partsOf(plan);
  var definition = definitionOf(plan, parts);
  var found = parts.map(function (part) { return sites.storedAt(part, plan.name); });
  var text = canonical(definition);
  parts.forEach(function (part, i) {
    var stored = found[i] && canonical(found[i].stage);
    if (stored === text) plan.seen[part.server.url] = text;
    if (stored && stored !== (plan.seen[part.server.url] || stored)) {
      throw shell.fault('Conflict', 'the flow ' + plan.name + ' has been changed meanwhile; find it again');
    }
  });
  if (found.every(function (flow) { return flow && canonical(flow.stage) === text; })) return parts;
  var requests = parts.map(function (part) { return { name: plan.name, site: part.site, stage: definition }; });
  parts.forEach(function (part, i) { sites.tell([part], 'CheckFlow', requests[i]); });
  sites.stopParts(plan.name, parts);
  parts.forEach(function (part, i) {
    if (found[i]) warnOfBacklogs(sites.storedAt(part, plan.name), definition);
    if (found[i]) sites.tell([part], 'PutFlow', Object.assign({ revision: found[i].revision }, requests[i]));
    else sites.tell([part], 'CreateFlow', requests[i]);
    plan.seen[part.server.url] = text;
  });
  removeDeserted(plan, found, parts);
  return parts;
}

/**
 * No source starts until all other stages run, on all sites. A start that fails leaves stopped what was.
 * @param {Plan} plan @param {object} [options]
 */
function start(plan, options) {
  var timeout = shell.timeout(shell.options(options, ['timeout']));
  var parts = save(plan);
  if (parts.length === 1) {
    sites.tell(parts, 'StartFlow', { name: plan.name });
    return;
  }
  var stopped = parts.filter(function (part) { return sites.storedAt(part, plan.name).state === 'stopped'; });
  var isStarted = false;
  shell.ensure(function () {
    sites.tell(stopped, 'StartFlow', { name: plan.name, sources: false });
    sites.awaitStages(plan.name, parts, timeout);
    sites.tell(parts, 'StartFlow', { name: plan.name });
    sites.awaitStages(plan.name, parts, timeout);
    isStarted = true;
  }, function () {
    if (!isStarted) sites.stopParts(plan.name, stopped);
  });
}

/** @param {Plan} plan @param {string} name @param {object} [options] */
function stageOf(plan, name, options) {
  var names = plan.stages.map(function (stage) { return stage.settings.name; });
  var stage = plan.stages[names.indexOf(shell.expect(name, 'string', "a stage's name"))];
  if (stage) return stages.configure(stage, options);
  if (!options) {
    throw shell.fault('NotFound', 'there is no stage ' + JSON.stringify(name) + native.nearest(name, names));
  }
  stage = stages.configure(stages.make({ name: name }, undefined), options);
  plan.stages.push(stage);
  return stage;
}

/** @param {Plan} plan */
function handleOf(plan) {
  var handle = { name: plan.name };
  /** @param {string} verb @param {string} usage @param {string} text @param {(argument: any) => unknown} deed */
  function add(verb, usage, text, deed) {
    servers.addMethod(handle, verb, function (/** @type {any} */ argument) { deed(argument); }, usage, text);
  }
  servers.addMethod(handle, 'stage', function (/** @type {string} */ name, /** @type {object} */ options) {
    return stageOf(plan, name, options);
  }, '(NAME, OPTIONS)', 'Adds a stage, or gives the one of that name, with those options changed.\n' +
    'It wraps a program (run, format, finished, success), a task or a component (call), or an operation (wsdl,\n' +
    'operation, endpoint). The others are input, output, parameters, every, from, timeout, attempts, rejects,\n' +
    'server and site.');
  servers.addMethod(handle, 'inspect', function () { return sites.inspect(plan.name, partsOf(plan)); }, '()',
    "Its state, and each stage's, with counts, lag, restarts and the last error.");
  add('drop', '(NAME)', 'Takes a stage out.', function (name) {
    plan.stages.splice(plan.stages.indexOf(stageOf(plan, name)), 1);
  });
  add('save', '()', 'Checks and stores it. If that changes it, it is stopped.', function () { save(plan); });
  add('start', '({timeout})', 'Saves it, and starts or resumes it, sources last. Failed stages are tried again.',
    function (options) { start(plan, options); });
  add('pause', '()', 'Gives its stages no more records, and leaves their programs running.', function () {
    sites.steer(plan.name, partsOf(plan), [{ operation: 'PauseFlow' }]);
  });
  add('stop', '()', 'Ends its stages, sources first. They keep their cursors.', function () {
    sites.stopParts(plan.name, partsOf(plan));
  });
  add('remove', '()', 'Stops it, and has its servers forget it.', function () {
    sites.stopParts(plan.name, partsOf(plan), 'DeleteFlow');
  });
  return shell.describe(handle, 'flow', 'A dataflow. It runs in its servers, and outlives the shell.');
}

/** @param {string} name @param {any} [server] */
function flow(name, server) {
  return handleOf({ name: shell.expect(name, 'string', "a flow's name"), home: server, stages: [], seen: {} });
}

/** @param {string} name @param {any} [given] a server, or a list of them */
function find(name, given) {
  var known = [].concat(given).map(function (server) { return servers.of(server); });
  var stored = known[0].management.GetFlow({ name: name }).flow;
  /** @type {Plan} */
  var plan = { name: name, home: known[0], stages: [], seen: {} };
  plan.seen[known[0].url] = canonical(stored.stage);
  plan.stages = stored.stage.map(function (/** @type {any} */ settings) {
    var server = settings.site === stored.site ? known[0] : knownServer(settings.server, known);
    if (server) return stages.make(settings, server);
    throw shell.fault('NotFound', 'the stage ' + settings.name + ' is at ' + settings.server +
      '; give that server too, in a list');
  });
  return handleOf(plan);
}

flow.find = shell.describe(find, 'flow.find(NAME, SERVER)', 'A flow that is stored, to inspect, steer or change.\n' +
  'Where its other sites are no nodes of this machine, give a list of all its servers.');
flow.list = shell.describe(function (/** @type {any} */ server) {
  return servers.of(server).management.ListFlows().flow;
}, 'flow.list(SERVER)', "A server's flows.");

shell.define('flow', flow, 'flow(NAME, SERVER)', 'A new dataflow: give it stages, and start it.\n' +
  'It replaces a stored one of that name, whose stages keep their cursors where they keep their names.');
