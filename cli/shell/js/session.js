// A script's own process.
'use strict';

var native = require('./native');
var shell = require('./shell');

/** @param {number} [status] */
function exit(status) {
  if (status !== undefined && (status & 255) !== status) {
    throw shell.fault('InvalidInput', 'an exit status is a whole number from 0 to 255');
  }
  native.exit(status || 0);
}

/** @param {string} path */
function load(path) {
  return native.load(shell.expect(path, 'string', 'the file'));
}

shell.define('args', native.settings().args, 'args', "The script's arguments.");
shell.define('script', native.settings().script, 'script', "The script's path, if it is a file.");
shell.defineLazily('env', native.environment, "The environment's variables.");
shell.define('exit', exit, 'exit(STATUS)', 'Ends the shell.\nNo catch or finally runs.');
shell.define('load', load, 'load(FILE)', 'Runs another script, whose variables and functions become globals.');
shell.define('sleep', shell.sleep, 'sleep(DURATION)', "Waits for so many milliseconds, or for such as '2s'.");
