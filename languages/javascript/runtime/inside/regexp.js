// `RegExp.escape` as the standard has it. QuickJS's escapes more, and DEL in a way that `/u` refuses.

const SPECIAL = /^[0-9a-zA-Z]|[\^$\\.*+?()[\]{}|/,\-=<>#&!%:;@~'`"\s\ud800-\udfff]/gu;

/** @param {string} character */
function escapeOne(character) {
  if ("^$\\.*+?()[]{}|/".includes(character)) return `\\${character}`;
  const code = character.charCodeAt(0);
  if (code >= 9 && code <= 13) return `\\${"tnvfr"[code - 9]}`;
  return `\\${code < 0x100 ? "x" : "u"}${code.toString(16).padStart(2, "0")}`;
}

RegExp.escape = function escape(text) {
  if (typeof text !== "string") throw new TypeError("RegExp.escape takes a string");
  return text.replace(SPECIAL, escapeOne);
};
