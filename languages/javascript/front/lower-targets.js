// Lowers writes: assignments, updates and patterns.

/** @import * as ES from "estree" */
/** @import { Context } from "./context.js" */
/** @import { Key } from "./types.js" */

import { lowerExpression, lowerKey } from "./lower-expressions.js";
import { field, index, spread } from "./program.js";
import { find, keyOf } from "./syntax.js";

export const LOGICAL_ASSIGNMENT = /^(&&|\|\||\?\?)=$/;

/**
 * Writes a value to a name, a member or a pattern.
 * @param {Context} context
 * @param {ES.Node} target
 * @param {number} value
 * @returns {number}
 */
export function bind(context, target, value) {
  const at = context.at(target);
  const variable = context.variableOf(target);
  if (variable !== undefined) return at.assign(variable, value);
  switch (target.type) {
    case "MemberExpression":
      return at.set(lowerExpression(context, target.object), lowerKey(context, target), value);
    case "AssignmentPattern": {
      const either = context.temporary();
      const fallback = at.choice(
        at.nothing(),
        at.assign(either, lowerExpression(context, target.right)),
      );
      const given = at.assign(either, value);
      return at.block([given, fallback, bind(context, target.left, at.read(either))]);
    }
    case "ObjectPattern":
    case "ArrayPattern":
      return destructure(context, target, value);
    default:
      throw context.source.error(target, "this cannot be assigned to");
  }
}

/**
 * @param {Context} context
 * @param {ES.ObjectPattern | ES.ArrayPattern} pattern
 * @param {number} value
 */
function destructure(context, pattern, value) {
  const [at, whole] = [context.at(pattern), context.temporary()];
  const items = [at.assign(whole, value)];
  const parts = pattern.type === "ObjectPattern" ? pattern.properties : pattern.elements;
  for (const [position, part] of parts.entries()) {
    if (!part) continue;
    const object = at.read(whole);
    context.program.nodeOf.set(pattern, object);
    if (part.type === "RestElement") {
      items.push(bind(context, part.argument, at.container([spread(object)])));
    } else if (part.type === "Property") {
      items.push(bind(context, part.value, at.get(object, lowerKey(context, part))));
    } else {
      items.push(bind(context, part, at.get(object, field(String(position)))));
    }
  }
  return at.block([...items, at.read(whole)]);
}

/**
 * @param {Context} context
 * @param {ES.AssignmentExpression | ES.UpdateExpression} syntax
 */
export function lowerAssignment(context, syntax) {
  const at = context.at(syntax);
  if (syntax.type === "UpdateExpression") {
    const { read, write } = reference(context, syntax.argument);
    return write(at.operation([read()]));
  }
  const value = () => lowerExpression(context, syntax.right);
  if (syntax.operator === "=") return bind(context, syntax.left, value());
  const { read, write } = reference(context, syntax.left);
  if (!LOGICAL_ASSIGNMENT.test(syntax.operator)) return write(at.operation([read(), value()]));
  return at.choice(read(), write(value()));
}

/**
 * A target that is both read and written.
 * @param {Context} context
 * @param {ES.Node} target
 * @returns {{ read: () => number, write: (value: number) => number }}
 */
function reference(context, target) {
  if (target.type !== "MemberExpression" || context.variableOf(target) !== undefined) {
    return {
      read: () => lowerExpression(context, target),
      write: (value) => bind(context, target, value),
    };
  }
  const at = context.at(target);
  const object = repeatable(context, target.object);
  const name = keyOf(target);
  const computed = repeatable(context, target.property);
  /** @type {() => Key} */
  const key = () => (name === undefined ? index(computed()) : field(name));
  return {
    read() {
      const node = at.get(object(), key());
      context.program.nodeOf.set(target, node);
      return node;
    },
    write: (value) => at.set(object(), key(), value),
  };
}

/**
 * Gives nodes for one value, as many as are asked for. A plain path is lowered anew each time, since
 * the rehearsal can spoil only what a named variable leads to.
 * @param {Context} context
 * @param {ES.Node} syntax
 */
function repeatable(context, syntax) {
  const plain = /^(Identifier|PrivateIdentifier|Literal|Super|(This|Member|Binary)Expression)$/;
  if (!find(syntax, (it) => !plain.test(it.type))) return () => lowerExpression(context, syntax);
  const at = context.at(syntax);
  /** @type {number | undefined} */
  let kept;
  return () => {
    if (kept !== undefined) return at.read(kept);
    kept = context.temporary();
    return at.assign(kept, lowerExpression(context, syntax));
  };
}
