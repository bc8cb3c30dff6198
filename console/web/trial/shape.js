/* The shape of a request, as GetOperation gives it. docs/mapping.md has the values that go with it. */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {number | Shape} type a number is a place among the form's types
 * @property {boolean} [optional]
 * @property {boolean} [repeats]
 * @property {boolean} [nillable]
 * @property {boolean} [sensitive]
 * @property {string} [description]
 *
 * @typedef {object} Shape
 * @property {string} kind record; wrapper, which stands for its one field; words, a list in one text; or an app's type
 * @property {string} [name] by which `_type` calls it
 * @property {Field[]} [fields]
 * @property {string[][][]} [choices] each has its branches, and each of those the names of its fields
 * @property {number[]} [derived]
 * @property {boolean} [abstract]
 * @property {string[]} [options] of an enumeration
 * @property {string} [expected] in words, where its kind does not say all
 *
 * @typedef {{body?: number, headers?: number, types: Shape[]}} Form
 */

/**
 * The shape of the whole message, which has its header blocks as `_headers`.
 * @param {Form} form
 * @returns {Shape}
 */
export function messageShape({ body, headers, types }) {
  const shape = body === undefined ? { kind: 'record', fields: [] } : types[body];
  if (headers === undefined) return shape;
  const blocks = { name: '_headers', type: headers, optional: true };
  if (shape.kind === 'record') return { ...shape, fields: [...(shape.fields ?? []), blocks] };
  return { kind: 'record', fields: [{ name: '_body', type: shape }, blocks] };
}

/**
 * The types that may stand where `shape` is declared.
 * @param {Shape[]} types
 * @param {Shape} shape
 * @returns {Shape[]}
 */
export function concreteShapes(types, shape) {
  const below = (shape.derived ?? []).flatMap((place) => concreteShapes(types, types[place]));
  return shape.abstract ? below : [shape, ...below];
}
