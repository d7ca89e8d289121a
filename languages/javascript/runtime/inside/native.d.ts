import type { Copies, Describe, Message } from "../protocol/wire.js";

/** What native/events.c and native/helpers.c give the runtime. languages/script/script.h says more. */
export interface Native {
  isSecret: boolean;
  /** `assemble` adds these. */
  facts: { files: { path: string; lines: number }[]; members: string[] };
  /** The runtime adds this. It is called when every script has run, or with what one of them threw. */
  main(failure: unknown): void;

  /** Gives the codec its hooks. `halt` is called with a cause if an event fails. */
  connect(
    create: (tag: number, head: any) => unknown,
    fill: (object: any, body: unknown[]) => void,
    halt: (cause: number) => never,
  ): void;
  /** From now on, `encode` throws any value for which this holds. */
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
  /** Sends it. Gives the host's next one, or undefined if that did not fit. */
  exchange(sent: Copies): Message | undefined;
  /**
   * Gives the public world the secret one's outgoing message. It is undefined in the secret world, and
   * if the public one `hasOwn` with the same bytes.
   */
  release(site: number, hasOwn: boolean): Message | undefined;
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
  /** Whether two arrays have the same elements, or two `Uint8Array`s the same bytes. */
  same(one: unknown[] | Uint8Array, other: unknown[] | Uint8Array): boolean;
  /** The text must be well formed. */
  toUtf8(text: string): Uint8Array<ArrayBuffer>;
  fromUtf8(bytes: Uint8Array, isFatal: boolean): string;
}
