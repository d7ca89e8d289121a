// Operators and tests that allow for the unknown.

import { countNotes, excuse } from "./places.js";
import { abandon, FRESH, isPlaceholder, isUnknown, UNKNOWN } from "./unknown.js";

/** @typedef {(a?: any, b?: any) => any} Operator */

/**
 * Whether converting a value to a primitive would look at the unknown without the signal.
 * @param {unknown} value
 */
const isUnconvertible = (value) =>
  isUnknown(value) || (Array.isArray(value) && value.some(isUnknown));

/**
 * @param {Operator} operate
 * @returns {Operator}
 */
const converting = (operate) => (a, b) => {
  if (typeof a !== "object" && typeof b !== "object") return operate(a, b);
  if (a === UNKNOWN || b === UNKNOWN || a === FRESH || b === FRESH) return UNKNOWN;
  if (isUnconvertible(a) || isUnconvertible(b)) return UNKNOWN;
  const notes = countNotes();
  try {
    return operate(a, b);
  } catch (thrown) {
    excuse(thrown, notes);
    return UNKNOWN;
  }
};

/** @param {unknown} value */
const isNullish = (value) => value === null || value === undefined;

/**
 * @param {Operator} compare
 * @param {Operator} [otherwise] for two values that are not nullish
 * @returns {Operator}
 */
const comparing = (compare, otherwise) => (a, b) => {
  if (a === UNKNOWN || b === UNKNOWN) return UNKNOWN;
  if (isNullish(a) || isNullish(b)) return compare(a, b);
  if (a === FRESH || b === FRESH) return UNKNOWN;
  return (otherwise ?? compare)(a, b);
};

/** @param {Operator} compare */
const comparingLoosely = (compare) => comparing(compare, converting(compare));

/**
 * For what a spoiled object still shows.
 * @param {Operator} operate
 * @returns {Operator}
 */
const inspecting = (operate) => (a, b) =>
  isPlaceholder(a) || isPlaceholder(b) ? UNKNOWN : operate(a, b);

/** @type {Record<string, Operator>} */
export const binary = {
  "+": converting((a, b) => a + b),
  "-": converting((a, b) => a - b),
  "*": converting((a, b) => a * b),
  "/": converting((a, b) => a / b),
  "%": converting((a, b) => a % b),
  "**": converting((a, b) => a ** b),
  "&": converting((a, b) => a & b),
  "|": converting((a, b) => a | b),
  "^": converting((a, b) => a ^ b),
  "<<": converting((a, b) => a << b),
  ">>": converting((a, b) => a >> b),
  ">>>": converting((a, b) => a >>> b),
  "<": converting((a, b) => a < b),
  "<=": converting((a, b) => a <= b),
  ">": converting((a, b) => a > b),
  ">=": converting((a, b) => a >= b),
  "===": comparing((a, b) => a === b),
  "!==": comparing((a, b) => a !== b),
  /* eslint-disable eqeqeq -- these are the operators themselves */
  "==": comparingLoosely((a, b) => a == b),
  "!=": comparingLoosely((a, b) => a != b),
  /* eslint-enable eqeqeq */
  in: (a, b) => (isUnknown(a) || isUnknown(b) ? UNKNOWN : a in b),
  instanceof: inspecting((a, b) => a instanceof b),
};

/** @type {Record<string, Operator>} */
export const unary = {
  "+": converting((a) => +a),
  "-": converting((a) => -a),
  "~": converting((a) => ~a),
  /* eslint-disable no-useless-assignment -- unlike `a + 1`, these suit big integers and strings */
  "++": converting((a) => ++a),
  "--": converting((a) => --a),
  /* eslint-enable no-useless-assignment */
  "!": inspecting((a) => !a),
  typeof: inspecting((a) => typeof a),
};

/**
 * The value of `x++`, given what `x` was.
 * @param {unknown} old
 */
export const before = (old) => (typeof old === "bigint" ? old : unary["+"](old));

const append = converting((text, value) => `${text}${value}`);

/**
 * @param {TemplateStringsArray} strings
 * @param {unknown[]} values
 */
export function template(strings, ...values) {
  let text = strings[0];
  for (let position = 0; position < values.length; position++) {
    text = append(append(text, values[position]), strings[position + 1]);
  }
  return text;
}

/**
 * For what a branch tests or a `switch` compares.
 * @param {unknown} value
 */
export const test = (value) => (value === UNKNOWN || value === FRESH ? abandon() : value);

/**
 * For the left side of `??`.
 * @param {unknown} value
 */
export const present = (value) => (value === UNKNOWN ? abandon() : value);

/**
 * For what a loop goes through.
 * @param {unknown} value
 */
export const known = (value) => (isUnknown(value) ? abandon() : value);
