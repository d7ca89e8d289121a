import type { Inside } from "../contract.js";
import type { Contents, Line } from "../protocol/conversation.js";
import type { Copies, Describe, Message } from "../protocol/wire.js";

/** What the runtime gives the native code. */
export interface Hooks {
  create(tag: number, head: any): unknown;
  fill(object: any, body: unknown[]): void;
  contents(object: object): Contents;
  /** For what is declassified. */
  releasable: Describe;
  /** An event has failed. */
  halt(cause: number): never;
  /** The function that a `CALL` of scalars is for. */
  callee(handle: number): unknown;
}

/** What the code in native/ gives the runtime. languages/script/script.h says more. */
export interface Native {
  isSecret: boolean;
  /** `assemble` adds these. */
  facts: { files: { path: string; lines: number }[]; members: string[] };
  /** The runtime adds this. It is called when every script has run, or with what one of them threw. */
  main(failure: unknown): void;

  connect(hooks: Hooks): void;
  /** From now on, `encode` throws any proxy, symbol or copied object for which this holds. */
  screen(isUnknown: (value: unknown) => boolean): void;

  /** Makes the outgoing message. */
  encode(
    kind: number,
    subject: number,
    items: unknown[],
    describe: Describe,
    known?: Copies,
  ): Copies;
  /** Reads the outgoing message back. */
  decode(): Message;
  /**
   * Sends it. Gives the host's next one, or undefined if that did not fit. It serves a `CALL` of
   * scalars itself, and gives a `CONCLUDE` only if there is more to do than to return a scalar.
   */
  exchange(sent: Copies): Message | undefined;
  /** Each world's half of `declassify`. */
  releaseSecret: Inside["release"];
  releasePublic: Inside["release"];
  /** Seals the secret world's outgoing message. A number, here and below, is an `errno`. */
  seal(label: string): Uint8Array | number;
  /** Undefined in the public world. */
  unseal(label: string, blob: Uint8Array): Message | undefined | number;
  /** Empty in the public world. */
  provision(socket: number, owner: Uint8Array): ArrayBuffer | number;
  notice(kind: number, first: number, second: number): void;
  declareFiles(lines: number[]): void;
  blame(cause: number, file: number, line: number): void;
  stop(cause: number, file: number, line: number): never;
  /** Only in the secret world. */
  fillRandom(bytes: Uint8Array): void;

  /** `Math.random`, which is the same in both worlds. */
  random(): number;
  /** Runs the jobs that promises have queued. */
  drain(): void;
  /** Frees the cycles that nothing refers to. */
  collect(): void;
  /** Since the last call: those that are rejected with no handler, and earlier ones that have got one. */
  takeRejections(): [promise: Promise<unknown>, isHandled: boolean, reason: unknown][];
  snapshot: Line["snapshot"];
  /** A spoiled object counts as changed. */
  changed: Line["changed"];
  /** The text must be well formed. */
  toUtf8(text: string): Uint8Array<ArrayBuffer>;
  fromUtf8(bytes: Uint8Array, isFatal: boolean): string;
}
