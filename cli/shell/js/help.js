'use strict';

var native = require('./native');
var shell = require('./shell');

var WIDEST_USAGE = 36;

/** @param {string} text */
function say(text) {
  native.print(1, text + '\n');
}

/** @param {{usage: string, text: string}[]} descriptions */
function list(descriptions) {
  var width = descriptions.reduce(function (most, each) { return Math.max(most, each.usage.length); }, 0);
  descriptions.forEach(function (each) {
    var gap = ' '.repeat(Math.max(0, Math.min(width, WIDEST_USAGE) - each.usage.length) + 2);
    say(native.printable(('  ' + each.usage + gap + each.text.split('\n')[0]).replace(/ +$/, '')));
  });
}

/** @param {any} thing */
function describedMembers(thing) {
  return Object.getOwnPropertyNames(thing).sort().map(function (name) {
    var member = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(thing, name));
    return member.get ? { usage: name, text: '' } : shell.descriptionOf(member.value);
  }).filter(function (description) { return description !== undefined; });
}

/** @param {any} [thing] */
function help(thing) {
  if (!arguments.length) {
    list(shell.globals.slice().sort(function (left, right) { return left.name < right.name ? -1 : 1; }));
    say('\nhelp(THING) says more. The language is ECMAScript 5. Ctrl-C stops a statement.');
    return;
  }
  var named = shell.globals.filter(function (each) { return each.name === thing; })[0];
  var description = named || shell.descriptionOf(thing);
  if (!description) {
    say(Object(thing) === thing ? 'There is no help on this. It has: ' + Object.keys(thing).join(', ') :
      'There is no help on this. help() lists what there is.');
  } else if (description.print) {
    description.print();
  } else {
    say(description.usage + '\n\n' + description.text);
    var members = named ? [] : /** @type {any[]} */ (describedMembers(thing));
    if (members.length) say('');
    list(members);
  }
}

shell.define('help', help, 'help(THING)', 'Explains a function, a service, an operation or a node.');
