// QuickJS has no locales, and answers as if they made no difference. These agree with Node, or throw.

/** Printable ASCII but for capitals, in the order of Unicode's root collation. */
const ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

/** @param {string} name */
const lack = (name) => new TypeError(`${name} needs a locale, which the enclave does not have`);

/**
 * @param {string} one
 * @param {string} other
 * @param {(character: string) => number} rank
 */
function compareBy(one, other, rank) {
  for (let at = 0; at < one.length && at < other.length; at++) {
    const difference = rank(one[at]) - rank(other[at]);
    if (difference) return Math.sign(difference);
  }
  return Math.sign(one.length - other.length);
}

/**
 * @this {unknown}
 * @param {unknown} that
 * @param {unknown[]} options
 */
function localeCompare(that, ...options) {
  const [one, other] = [`${this}`, `${that}`];
  if (options.some((it) => it !== undefined) || /[^ -~]/.test(one + other)) {
    throw lack("localeCompare, with options or beyond printable ASCII,");
  }
  return (
    compareBy(one.toLowerCase(), other.toLowerCase(), (it) => ORDER.indexOf(it)) ||
    compareBy(one, other, (it) => -it.charCodeAt(0))
  );
}

/**
 * @param {object} prototype
 * @param {string} name
 */
function refuse(prototype, name) {
  const value = () => {
    throw lack(name);
  };
  Reflect.defineProperty(prototype, name, { value, writable: true, configurable: true });
}

String.prototype.localeCompare = localeCompare;
for (const type of [Number, BigInt, Date]) refuse(type.prototype, "toLocaleString");
refuse(Date.prototype, "toLocaleDateString");
refuse(Date.prototype, "toLocaleTimeString");
