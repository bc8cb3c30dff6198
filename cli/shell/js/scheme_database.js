// SQLite, PostgreSQL and ODBC. A value only ever reaches a database as a bound parameter.
'use strict';

var native = require('./native');
var shell = require('./shell');
var uris = require('./uris');
var xml = require('./xml');

var OPTIONS = ['query', 'timeout'];

/** @param {string} uri */
function settingOf(uri) {
  if (/^(postgres(ql)?:\/\/|odbc:)/.test(shell.expect(uri, 'string', 'the URI'))) return uri;
  var file = /^sqlite:(?:\/\/(\/.+)|(?!\/\/)(.+))$/.exec(uri);
  if (file) return file[1] || file[2];
  throw shell.fault('InvalidInput', 'a database is sqlite:PATH, postgresql://USER@HOST/NAME, or odbc:CONNECTION');
}

/** @param {string} uri @param {{timeout?: any, create?: boolean}} [options] */
function database(uri, options) {
  var given = shell.options(options, ['timeout', 'create']);
  var timeout = shell.timeout(given);
  var held = shell.hold(native.openDatabase(settingOf(uri), Boolean(given.create)));
  var isInTransaction = false;

  /** @param {string} sql @param {object} [parameters] */
  function query(sql, parameters) {
    var bound = parameters === undefined ? {} : shell.expect(parameters, 'object', 'the parameters');
    var result = native.query(held.handle, shell.expect(sql, 'string', 'the query'), bound, timeout);
    shell.hide(result.rows, 'changes', result.changes);
    return /** @type {any[] & {changes: number}} */ (xml.withForm(result.rows, function () {
      return xml.xml({ row: result.rows }, 'rows');
    }));
  }

  /** @template T @param {() => T} work */
  function transaction(work) {
    shell.expect(work, 'function', "a transaction's work");
    if (isInTransaction) throw shell.fault('InvalidInput', 'a transaction is open already');
    return shell.ensure(function () {
      isInTransaction = true;
      native.transact(held.handle, 'begin', timeout);
      var result = work();
      native.transact(held.handle, 'commit', timeout);
      return result;
    }, function () {
      isInTransaction = false;
      native.abandon(held.handle);
    });
  }

  return shell.describe({
    query: shell.describe(query, 'query(SQL, PARAMETERS)', 'Gives the rows as objects, in a list with `changes`.\n' +
      'Each :name is bound to that member of PARAMETERS. xml(ROWS) is <rows><row>...</row></rows>.'),
    transaction: shell.describe(transaction, 'transaction(FUNCTION)',
      "Commits the function's queries together, unless it throws or one of them fails."),
    close: shell.describe(function () { native.close(held.handle); }, 'close()', 'Ends the connection.'),
  }, 'database', 'A connection to a database.');
}

/**
 * @template T @param {string} uri @param {Record<string, any>} options
 * @param {(connection: ReturnType<typeof database>) => T} work
 */
function withDatabase(uri, options, work) {
  shell.expect(options.query, 'string', 'the option "query"');
  var connection = database(uri, { timeout: options.timeout });
  return shell.ensure(function () { return work(connection); }, connection.close);
}

uris.add({
  names: ['sqlite', 'postgresql', 'postgres', 'odbc'],
  usage: 'sqlite:PATH, postgresql://USER@HOST/NAME, odbc:CONNECTION',
  options: { read: OPTIONS.concat('parameters', 'as'), write: OPTIONS, follow: OPTIONS.concat('parameters', 'every') },

  read: function (uri, options) {
    if (options.as !== undefined && options.as !== 'xml' && options.as !== 'json') {
      throw shell.fault('InvalidInput', 'rows are read as xml or json');
    }
    var rows = withDatabase(uri, options, function (connection) {
      return connection.query(options.query, options.parameters);
    });
    return options.as === 'xml' ? xml.xml(rows) : rows;
  },

  write: function (uri, value, options) {
    return withDatabase(uri, options, function (connection) {
      if (!Array.isArray(value)) return connection.query(options.query, value).changes;
      return connection.transaction(function () {
        return value.reduce(function (sum, row) { return sum + connection.query(options.query, row).changes; }, 0);
      });
    });
  },

  // Each row's columns become the next query's parameters, so that the query can ask for what comes after it.
  follow: function (uri, watch, options) {
    var pause = shell.milliseconds(options.every === undefined ? '1s' : options.every);
    var parameters = Object.assign({}, options.parameters);
    withDatabase(uri, options, function (connection) {
      while (watch.left()) {
        var before = native.writeJson(parameters);
        connection.query(options.query, parameters).forEach(function (row) {
          Object.keys(parameters).forEach(function (name) { if (name in row) parameters[name] = row[name]; });
          if (watch.left()) watch.give(row);
        });
        if (native.writeJson(parameters) === before) native.sleep(Math.min(pause, watch.left()));
      }
    });
  },
});

shell.define('database', database, 'database(URI, OPTIONS)', 'A connection, for several queries and transactions.\n' +
  'URI is sqlite:PATH, postgresql://USER@HOST/NAME or odbc:CONNECTION. The options are timeout and create.');
