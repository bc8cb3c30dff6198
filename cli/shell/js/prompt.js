// What the line editor asks: how a name goes on, and whether a line may be kept.
'use strict';

var NAME = /^[A-Za-z_$][\w$]*$/;
var PATH_AT_END = /(?:^|[^\w$.])((?:[A-Za-z_$][\w$]*\.)*)([\w$]*)$/;
var SECRET = /password|passwd|pwd|token|secret|authorization|:\/\/[^/\s]*:[^/\s]*@/i;

/**
 * Those of Object and Function would bury the rest, so they come only once a letter is typed.
 * @param {any} thing @param {string} start
 */
function namesOf(thing, start) {
  var found = Object.create(null);
  for (var holder = Object(thing); holder; holder = Object.getPrototypeOf(holder)) {
    if (!start && (holder === Object.prototype || holder === Function.prototype)) break;
    Object.getOwnPropertyNames(holder).forEach(function (name) {
      if (NAME.test(name) && name.startsWith(start)) found[name] = true;
    });
  }
  return Object.keys(found).sort();
}

/**
 * It follows names alone, and never calls what is typed.
 * @param {string} line up to the cursor
 */
function complete(line) {
  if (!line.trim()) return { addition: '  ' };
  var typed = PATH_AT_END.exec(line);
  if (!typed || !(typed[1] || typed[2])) return {};
  var thing = typed[1].split('.').slice(0, -1).reduce(function (holder, name) {
    return holder[name];
  }, /** @type {any} */ (globalThis));
  var names = namesOf(thing, typed[2]);
  if (!names.length) return {};
  var shared = typed[2].length;
  while (shared < names[0].length && names[0][shared] === names[names.length - 1][shared]) shared++;
  if (shared > typed[2].length) return { addition: names[0].slice(typed[2].length, shared) };
  return names.length > 1 ? { choices: names } : {};
}

module.exports = {
  complete: complete,
  /** @param {string} line */
  mayKeep: function (line) { return /\S/.test(line) && !SECRET.test(line); },
};
