// A WSDL as an object whose methods are its operations.
'use strict';

var native = require('./native');
var shell = require('./shell');
var web = require('./web');

var TEXT_OPTIONS = ['endpoint', 'port', 'security'];
var FLAGS = ['addressing', 'reliable'];

/**
 * @param {string | null} location null for the management service's own WSDL
 * @param {Record<string, any>} options @param {import('./native').Login} login @returns {any}
 */
function open(location, options, login) {
  /** @type {Record<string, any>} */
  var settings = { login: login };
  TEXT_OPTIONS.forEach(function (name) {
    if (options[name] !== undefined) settings[name] = shell.expect(options[name], 'string', 'the option ' + name);
  });
  FLAGS.forEach(function (name) { if (options[name]) settings[name] = ''; });
  var opened = native.openService(location, settings, shell.timeout(options));
  var held = shell.hold(opened.handle);
  var methods = shell.describe({}, 'service', 'Its methods are these operations. help(OPERATION) shows their fields.');
  opened.operations.forEach(function (operation) {
    /** @param {any} [input] */
    function call(input) {
      return native.call(held.handle, operation.name, input);
    }
    var summary = (operation.description || '').trim().replace(/\s+/g, ' ').replace(/\. .*/, '.');
    shell.describe(call, operation.name, summary, function () { native.printOutline(held.handle, operation.name); });
    Object.defineProperty(methods, operation.name, { value: call, enumerable: true, configurable: true });
  });
  return methods;
}

/** @param {string} wsdl @param {Record<string, any>} [options] */
function service(wsdl, options) {
  var given = shell.options(options, TEXT_OPTIONS.concat(FLAGS, 'timeout', web.LOGIN_OPTIONS));
  var isOurs = web.isOurs(shell.expect(wsdl, 'string', 'the WSDL')) && web.isOurs(given.endpoint || wsdl);
  return open(wsdl.replace(/^file:(\/\/(?=\/))?/, ''), given, web.loginOf(given, isOurs));
}

shell.define('service', service, 'service(WSDL, OPTIONS)', "An object whose methods are a WSDL's operations.\n" +
  'WSDL is a URL or a file. A fault is thrown as an Error with code, reason and detail.\n' +
  'The options are endpoint, port, timeout, user, password, token, security, addressing and reliable.');

module.exports = { open: open };
