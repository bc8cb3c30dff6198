// The one local nats-server. It belongs to no shell, and runs for as long as a node that uses it does.
'use strict';

var native = require('./native');
var programs = require('./programs');
var shell = require('./shell');

function folder() {
  return programs.home() + '/.nats';
}

/** Debian has it in a folder that is not on every user's path. */
function findProgram() {
  var env = native.environment();
  var paths = env.LATHER_NATS_SERVER ? [env.LATHER_NATS_SERVER] :
    (env.PATH || '').split(':').concat('/usr/sbin').map(function (place) { return place + '/nats-server'; });
  for (var i = 0; i < paths.length; i++) {
    try {
      return native.absolute(paths[i]);
    } catch (absent) {
      continue;
    }
  }
  throw shell.fault('NotFound', 'linking needs NATS, and there is no program ' +
    (env.LATHER_NATS_SERVER || 'nats-server') +
    "; install nats-server, set $LATHER_NATS_SERVER to its path, or give {broker: 'nats://HOST:PORT'}");
}

/**
 * Its URL, once it runs.
 * @param {boolean} isAwaited by nodes that are running, and know its port
 */
function start(isAwaited) {
  var record = programs.recordOf(folder());
  if (programs.isRunning(record)) return String(record && record.url);
  var port = isAwaited && record ? String(record.url).replace(/.*:/, '') : '-1';
  return String(programs.start(folder(), { keep: true }, {
    what: 'nats-server',
    words: [findProgram(), '--addr', '127.0.0.1', '--port', port, '--jetstream', '--store_dir', folder()],
    ready: /client connections on (\S+)[^]*Server is ready/,
    urlOf: function (address) { return 'nats://' + address; },
  }).url);
}

module.exports = {
  start: start,
  stop: function () { programs.stop(programs.recordOf(folder())); },
  remove: function () { native.removeFolder(folder()); },
};
