// The format of messages, in CBOR. native/encode.c and native/decode.c are the enclave's codec, and
// host/encode.js and host/decode.js the host's.
//
//     message = kind, subject, value...
//     value   = a number, string, boolean, null or undefined | an array | a map with string keys
//             | EARLIER number | ARGUMENT number | UTF16 bytes
//             | a copy's tag, head, [value...] | a reference's tag, head
//     head    = value | bytes
//
// Arrays, maps and other copies are numbered as they begin, after their heads. The codecs know no more
// than this: `describe` gives them the tag, head and body of any other value, and they make one with
// `create` and `fill`.

export const LONGEST_MESSAGE = 2 ** 30;
export const DEEPEST_NESTING = 500;

// Tags that the codecs handle themselves.

/** A copy in this message. */
export const EARLIER = 29;
/** A copy in the call that this answers, which means the caller's own object. */
export const ARGUMENT = 128;
/** A string with a lone surrogate. */
export const UTF16 = 129;

// Tags of copies.

export const FIRST_COPY = 130;
export const MAP = 130;
export const SET = 131;
export const DATE = 132;
export const REGEXP = 133;
/** An object with no prototype. */
export const DICTIONARY = 134;
/** Of a shared class, which is the head. */
export const INSTANCE = 135;
/** The head is its class, handle, name and message, and the keys of the fields that it does not list. */
export const ERROR = 136;
/** What the console should show of an object: the name of its class, and its fields. */
export const LIKENESS = 137;
export const ARRAY_BUFFER = 140;
export const BUFFER = 141;
export const DATA_VIEW = 142;
export const FIRST_TYPED_ARRAY = 143;

// Tags of references, and of other values that cannot change.

export const FIRST_REFERENCE = 192;
export const BIG_INTEGER = 192;
export const REGISTERED_SYMBOL = 193;
export const STANDARD_SYMBOL = 194;
export const SHARED = 195;
/** Handles of the sender's. */
export const OBJECT = 196;
export const FUNCTION = 197;
export const PROMISE = 198;
/** A handle of the receiver's. */
export const YOURS = 199;
/** Likewise, with the message that the error has now. */
export const YOUR_ERROR = 200;
/** What the console should show of a function: its name. */
export const FUNCTION_LIKENESS = 201;

// Kinds of answers. A result is followed by the number and contents of each argument that has changed.
// The subject is 0, or the handle of a loan: see host/loans.js.

export const RETURNED = -1;
export const THROWN = -2;
/** The host's message did not fit in the enclave's heap. */
export const DROPPED = -3;

// Kinds of calls. The subject is a handle of the receiver's, unless another is named. Changes to the
// arguments of those up to INVOKE are copied back.

/** Arguments. To the host, `this` comes first. */
export const CALL = 0;
/** Arguments. */
export const CONSTRUCT = 1;
/** To the enclave: a key, and arguments. */
export const INVOKE = 2;
/** A key. The enclave answers with one of the findings below, and a value. */
export const GET = 3;
/** A key. */
export const HAS = 4;
/** Gives the own enumerable keys. */
export const KEYS = 5;
/** A value, and whether it is an instance of the subject. */
export const HAS_INSTANCE = 6;

// Only to the enclave.

/** Of a file: the step's index, and what it is given. */
export const STEP = 7;
/** Of a watched variable: its value. */
export const UPDATE = 8;
/** Of nothing: pairs of a handle and how often it had arrived. */
export const TAKE_BACK = 9;
/** Of nothing. The enclave calls REJECT for each promise that has been left unhandled. */
export const REPORT_REJECTIONS = 10;

// Only to the host.

/** A key and a value. */
export const PUT = 11;
/** A key. */
export const DELETE = 12;
/** Of nothing, like all below: a name. */
export const LOOK_UP = 13;
/** A method of the console, and its arguments. */
export const PRINT = 14;
/** A file. Gives its bytes, or undefined. */
export const READ_SEALED = 15;
/** A file and its bytes. Gives whether it is new. */
export const WRITE_SEALED = 16;
/** A secret's name, and an address. Gives a socket. */
export const AWAIT_CALLER = 17;
/** The `errno` of that caller, or 0. */
export const DISMISS_CALLER = 18;
/** Of a loan: an object's number, its contents, and the position, loan and number of each lent one. */
export const CHANGE = 19;
/** Of nothing: the reason of an unhandled rejection. Gives a function that marks it handled. */
export const REJECT = 20;

/** A world makes this for itself, when native code has made a call. Of its outcome: its result. */
export const CONCLUDE = 21;

// Findings.

export const ABSENT = 0;
export const FIELD = 1;
export const OWN_METHOD = 2;
export const CLASS_METHOD = 3;

// Notices are three doubles, of which these are the first.

/** A handle of the host's, and how often it had arrived. */
export const DROPPED_HANDLE = 0;
/** The file and line of the exception that this message holds. */
export const THROWN_AT = 1;

/**
 * A tag, a head, and for a copy its body.
 * @typedef {[number, unknown, unknown[]?]} Form
 * @typedef {(value: any) => Form} Describe
 */

/**
 * The objects of a message, by number, or undefined if it has none.
 * @typedef {object[] | undefined} Copies
 */

/**
 * A kind, a subject and values.
 * @typedef {[number, number, any[], Copies]} Message
 */
