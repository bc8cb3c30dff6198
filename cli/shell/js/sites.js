// Orders and questions to the parts of a dataflow, of which each of its sites has one.
'use strict';

var shell = require('./shell');

/** @typedef {{server: any, site: string | undefined}} Part */

var FIGURES = ['state', 'taken', 'given', 'rejected', 'lag', 'lagMs', 'restarts', 'cursor', 'process', 'waitsFor',
  'error', 'failedAt'];

/** @param {Part} part @param {any} error */
function atSite(part, error) {
  return part.site && error.code ? shell.fault(error.code, 'the site ' + part.site + ': ' + error.reason) : error;
}

/** @param {Part} part @param {string} name */
function storedAt(part, name) {
  try {
    return tell([part], 'GetFlow', { name: name })[0];
  } catch (/** @type {any} */ error) {
    if (error.code !== 'NotFound') throw error;
  }
}

/** @param {Part[]} parts @param {string} operation @param {object} request */
function tell(parts, operation, request) {
  return parts.map(function (part) {
    try {
      return part.server.management[operation](request).flow;
    } catch (error) {
      throw atSite(part, error);
    }
  });
}

/**
 * Gives each part the orders in turn. One that fails gets no more, and its error is thrown at the end.
 * @param {string} name @param {Part[]} parts @param {{operation: string, onlySources?: boolean}[]} orders
 * @param {string} [harmless] the code of a fault that is not thrown
 */
function steer(name, parts, orders, harmless) {
  /** @type {any} */
  var failure;
  orders.forEach(function (order) {
    parts = parts.filter(function (part) {
      try {
        return tell([part], order.operation, order.onlySources ? { name: name, onlySources: true } : { name: name });
      } catch (/** @type {any} */ error) {
        if (!error.code) throw error;
        if (error.code !== harmless) failure = failure || error;
        return false;
      }
    });
  });
  if (failure) throw failure;
}

/** @param {string} name @param {Part[]} parts @param {string} [operation] StopFlow, or else DeleteFlow */
function stopParts(name, parts, operation) {
  var last = { operation: operation || 'StopFlow' };
  steer(name, parts, parts.length > 1 ? [{ operation: 'StopFlow', onlySources: true }, last] : [last], 'NotFound');
}

/** @param {string} name @param {Part[]} parts */
function inspect(name, parts) {
  /** @type {any[]} */
  var found = [];
  /** @type {Record<string, any>} */
  var failures = {};
  parts.forEach(function (part) {
    try {
      found.push(tell([part], 'GetFlow', { name: name })[0]);
    } catch (/** @type {any} */ error) {
      if (!/^(Unavailable|Timeout)$/.test(error.code)) throw error;
      failures[String(part.site)] = error;
    }
  });
  if (!found.length) throw failures[String(parts[0].site)];
  /** @type {Record<string, Record<string, any>>} */
  var byName = {};
  found[0].stage.forEach(function (/** @type {any} */ stage) {
    var failure = failures[stage.site];
    byName[stage.name] = failure ? { site: stage.site, state: 'unreachable', error: failure.message }
      : { state: 'elsewhere' };
  });
  found.forEach(function (flow) {
    flow.status.forEach(function (/** @type {any} */ status) {
      if (status.state === 'elsewhere') return;
      /** @type {Record<string, any>} */
      var shown = byName[status.name] = flow.site ? { site: flow.site } : {};
      FIGURES.forEach(function (figure) {
        if (status[figure] !== undefined) shown[figure] = status[figure];
      });
    });
  });
  var isAlike = found.length === parts.length && found.every(function (flow) { return flow.state === found[0].state; });
  return { name: name, state: isAlike ? found[0].state : 'mixed', stages: byName };
}

/** @param {string} name @param {Part[]} parts @param {number} timeout */
function awaitStages(name, parts, timeout) {
  var obstacle = '';
  function areUp() {
    var all = inspect(name, parts).stages;
    var late = Object.keys(all).filter(function (stage) {
      return /^(waiting|starting|unreachable)$/.test(all[stage].state);
    });
    obstacle = late.map(function (stage) { return stage + ' (' + (all[stage].waitsFor || 'not up') + ')'; }).join(', ');
    return !late.length;
  }
  try {
    shell.until(areUp, timeout, 'its stages');
  } catch (/** @type {any} */ error) {
    if (/over its link/.test(obstacle)) obstacle += '; are the sites linked, as by nodes.link()?';
    throw error.code === 'Timeout' ? shell.fault('Timeout', 'gave up waiting for the stages ' + obstacle) : error;
  }
}

module.exports = {
  storedAt: storedAt, tell: tell, steer: steer, stopParts: stopParts, inspect: inspect, awaitStages: awaitStages,
};
