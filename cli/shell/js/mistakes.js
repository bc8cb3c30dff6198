// Errors as FILE:LINE: message. The engine has given each Error the user's place.
'use strict';

var native = require('./native');
var printing = require('./printing');

var LINE_NOTE = / \(line (\d+)(, end of input)?\)$/;
var LONGEST_LOOK = 1000;
var BEYOND_MENDING = /unterminated (string|regexp)|invalid label|return not in function/;
var STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|\/\/.*|\/\*.*?\*\//g;

/** @type {[RegExp, string][]} What later editions have, and what to write in its place. */
var NOVELTIES = [
  [/`/, 'no template strings: join with +'],
  [/=>/, 'no arrow functions: write function (x) { return ...; }'],
  [/\b(var|let|const)\s*[[{]/, 'no destructuring: take each member by itself'],
  [/\bfor\s*\([^;]*\sof\s/, 'no for-of: write list.forEach(function (item) { ... })'],
  [/\blet\s+[\w$]/, 'no let: write var'],
  [/\bfor\s*\(\s*const\b/, 'no const in a for: write var'],
  [/\bclass\b/, 'no classes: write a function, and give it a prototype'],
  [/\b(async|await)\s+[\w$(]/, 'no async or await: every call waits for its answer'],
  [/\b(import|export)\b/, 'no modules: load(FILE) runs another script'],
  [/\.\.\./, 'no spread or rest: use concat, Object.assign or arguments'],
  [/\?\.\D|\?\?/, 'no ?. or ??: write && or ||'],
  [/\bfunction\b[^(]*\([^)]*=/, 'no default parameters: test for undefined'],
];

/** @param {string} line */
function codeOf(line) {
  return line.slice(0, LONGEST_LOOK).replace(STRING_OR_COMMENT, '0');
}

/** @param {string} line */
function hintFor(line) {
  var code = codeOf(line);
  var found = NOVELTIES.filter(function (novelty) { return novelty[0].test(code); })[0];
  return found ? '; this is ECMAScript 5, which has ' + found[1] : '';
}

/**
 * The compiler's error, made fit to show.
 * @param {string} source @param {Error} error @param {string} file
 */
function ofSyntax(source, error, file) {
  var note = LINE_NOTE.exec(error.message);
  var lines = source.split('\n');
  while (lines.length > 1 && !lines[lines.length - 1]) lines.pop();
  var line = Math.max(1, Math.min(note ? Number(note[1]) : 1, lines.length));
  var message = error.message.replace(LINE_NOTE, '');
  // A token that cannot be read has the line of the one before it.
  if (/^(invalid token|unterminated string)/.test(message)) {
    var stray = lines.slice(line - 1).map(function (text) { return /[`@#'"]/.test(codeOf(text)); });
    line += Math.max(0, stray.indexOf(true));
  }
  var hint = hintFor(lines[line - 1]);
  var isUnfinished = note && note[2] && !BEYOND_MENDING.test(message);
  error.message = (isUnfinished ? 'the script ends in the middle of a statement' : message) + hint;
  return Object.assign(error, { fileName: file, lineNumber: line }, isUnfinished ? { isUnfinished: true } : {});
}

/** @param {any} thrown */
function messageOf(thrown) {
  if (thrown && thrown.code !== undefined && (thrown.reason || thrown.message)) {
    return thrown.code + ': ' + (thrown.reason || thrown.message) +
      (thrown.mayHaveRun ? ' (the request may have been carried out)' : '');
  }
  return printing.lineOf([thrown]);
}

/** @param {any} thrown @param {object} placeOfThrow */
function report(thrown, placeOfThrow) {
  /** @type {any} */
  var place = thrown instanceof Error ? thrown : placeOfThrow;
  var text = (place && place.fileName ? place.fileName + ':' + place.lineNumber : 'lather') + ': ' + messageOf(thrown);
  native.print(2, text.split('\n').map(function (line) { return native.printable(line); }).join('\n') + '\n');
}

module.exports = { ofSyntax: ofSyntax, report: report };
