// Writes source text in which some nodes are replaced, and each keeps its line.

/** @import * as ES from "estree" */
/** @import { Source } from "./source.js" */

import { childrenOf } from "./syntax.js";

/**
 * New text without line breaks, a node to rewrite in its turn, or a range to copy.
 * @typedef {string | ES.Node | { from: number, to: number } | PieceList} Piece
 * @typedef {Array<Piece>} PieceList
 */

/** @param {unknown} value */
export const quote = (value) => JSON.stringify(value);

/**
 * @param {number} from
 * @param {number} to
 */
export const range = (from, to) => ({ from, to });

/** @param {ES.Node} node */
export const verbatim = (node) => range(node.start, node.end);

/**
 * Moves down to the line of an offset.
 * @param {number} offset
 */
export const lineAt = (offset) => range(offset, offset);

/** @param {Piece[]} items */
export const commas = (items) => items.map((it, position) => (position > 0 ? [", ", it] : it));

/**
 * A node's own text around its children, some of which may be replaced.
 * @param {ES.Node} node
 * @param {[ES.Node, Piece][]} [replaced]
 * @returns {Piece[]}
 */
export function splice(node, replaced = []) {
  const pieces = [];
  let position = node.start;
  for (const child of childrenOf(node)) {
    const piece = replaced.find(([it]) => it === child)?.[1] ?? child;
    pieces.push(range(position, child.start), piece);
    position = child.end;
  }
  return [...pieces, range(position, node.end)];
}

/**
 * @param {Source} source
 * @param {Piece} whole
 * @param {(node: ES.Node) => Piece} [rewrite]
 */
export function print(source, whole, rewrite = verbatim) {
  /** @type {string[]} */
  const output = [];
  let line = 1;
  /** @param {number} offset */
  function descendTo(offset) {
    for (const wanted = source.lineOf(offset); line < wanted; line++) output.push("\n");
  }
  /** @param {Piece} piece */
  function write(piece) {
    if (typeof piece === "string") {
      output.push(piece);
    } else if (Array.isArray(piece)) {
      piece.forEach(write);
    } else if ("type" in piece) {
      descendTo(piece.start);
      write(rewrite(piece));
    } else {
      descendTo(piece.from);
      output.push(source.text.slice(piece.from, piece.to));
      line += source.lineOf(piece.to) - source.lineOf(piece.from);
    }
  }
  write(whole);
  return output.join("");
}
