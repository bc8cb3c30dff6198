// A stage of a dataflow, as a script sets it up. Its `settings` are a Stage of the management service.
'use strict';

var native = require('./native');
var servers = require('./servers');
var shell = require('./shell');

var AS_THEY_ARE = ['run', 'format', 'finished', 'success', 'call', 'wsdl', 'operation', 'endpoint', 'from', 'attempts',
  'rejects', 'site'];
var OPTIONS = AS_THEY_ARE.concat('every', 'timeout', 'input', 'output', 'parameters', 'server');

/** @param {any} topic */
function topicOf(topic) {
  return shell.expect(topic, 'string', 'a topic').replace(/^topic:\/\//, '');
}

/** @param {any} given a topic, or its options */
function portOf(given) {
  var port = typeof given === 'string' ? { topic: given } : shell.options(given, ['topic', 'layout', 'name', 'field']);
  port.topic = topicOf(port.topic);
  return port;
}

/** @param {any} settings @param {Record<string, any>} values */
function setParameters(settings, values) {
  Object.keys(shell.expect(values, 'object', 'the parameters')).forEach(function (name) {
    var value = values[name];
    var others = (settings.parameter || []).filter(function (/** @type {any} */ one) { return one.name !== name; });
    var text = Object(value) === value ? native.writeJson(value) : String(value);
    settings.parameter = value === undefined || value === null ? others : others.concat({ name: name, value: text });
  });
}

/** @param {any} stage @param {Record<string, any>} [options] */
function configure(stage, options) {
  var given = shell.options(options, OPTIONS);
  var settings = stage.settings;
  if (typeof given.run === 'string') given.run = [given.run];
  if (given.run) given.run = given.run.map(String);
  if (given.rejects) given.rejects = topicOf(given.rejects);
  if (given.server !== undefined) shell.hide(stage, 'server', servers.of(given.server));
  if (given.server !== undefined) settings.site = stage.server.name;
  AS_THEY_ARE.forEach(function (name) {
    if (name in given) settings[name] = given[name];
  });
  ['every', 'timeout'].forEach(function (name) {
    if (name in given) settings[name + 'Ms'] = given[name] === undefined ? undefined : shell.milliseconds(given[name]);
  });
  ['input', 'output'].forEach(function (name) {
    if (name in given) settings[name] = [].concat(given[name] || []).map(portOf);
  });
  if (given.parameters !== undefined) setParameters(settings, given.parameters);
  return stage;
}

/** @param {any} stage @param {string} side */
function portSetter(stage, side) {
  /** @param {string} topic @param {string | object} [layout] */
  return function (topic, layout) {
    var port = portOf(Object.assign({ topic: topic }, typeof layout === 'string' ? { layout: layout } : layout));
    var ports = stage.settings[side] = stage.settings[side] || [];
    var index = ports.map(function (/** @type {any} */ one) { return one.topic; }).indexOf(port.topic);
    ports[index < 0 ? ports.length : index] = port;
    return stage;
  };
}

/** @param {any} settings @param {any} server undefined for its flow's */
function make(settings, server) {
  var stage = { settings: settings };
  shell.hide(stage, 'server', server);
  servers.addMethod(stage, 'input', portSetter(stage, 'input'), '(TOPIC, LAYOUT)',
    'Adds an input, or changes that of the topic. In place of LAYOUT it takes the options layout and name.');
  servers.addMethod(stage, 'output', portSetter(stage, 'output'), '(TOPIC, LAYOUT)',
    "The same for an output, which also takes field: that of a service's outputs which holds the records.");
  servers.addMethod(stage, 'set', function (/** @type {object} */ values) {
    return configure(stage, { parameters: values });
  }, '(PARAMETERS)', 'Sets parameters, and removes those that are null.');
  return shell.describe(stage, 'stage', 'A stage of a flow. A change counts from the next start() or save() of that.');
}

module.exports = { make: make, configure: configure };
