// The library methods that change something, by name.

const NUMBERS = "Int8 Uint8 Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64";
const WIDTHS = "Int UInt Int16 UInt16 Int32 UInt32 Float Double BigInt64 BigUInt64";

/** Those that change their receiver. */
export const MUTATORS = new Set([
  ..."add clear copyWithin delete fill next pop push reverse set shift sort splice unshift".split(
    " ",
  ),
  ..."getOrInsert getOrInsertComputed setFromBase64 setFromHex".split(" "),
  ..."resize transfer transferToFixedLength".split(" "),
  ..."dispose disposeAsync move use".split(" "),
  ..."update write writeInt8 writeUInt8".split(" "),
  ...NUMBERS.split(" ").map((type) => `set${type}`),
  ...WIDTHS.split(" ").flatMap((type) => [`write${type}LE`, `write${type}BE`]),
]);

/** Those that change an argument, with its position. */
export const ARGUMENT_MUTATORS = new Map([
  ["assign", 0],
  ["copy", 0],
  ["defineProperties", 0],
  ["defineProperty", 0],
  ["deleteProperty", 0],
  ["encodeInto", 1],
  ["getRandomValues", 0],
  ["randomFillSync", 0],
  ["setPrototypeOf", 0],
]);
