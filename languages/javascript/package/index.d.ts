/// <reference types="node" />

/**
 * A deep copy of `value` that only the enclave has, as is all that is computed from it.
 *
 * It takes plain data: numbers, big integers, booleans, strings, buffers and typed arrays, dates and
 * regular expressions, and arrays, object literals, maps and sets of those. It throws a TypeError for
 * anything else, and for null and undefined.
 */
export function secret<T extends {}>(value: T): T;

/** Returns `value`, which may then leave the enclave. It must be plain data. */
export function declassify<T>(value: T): T;

/** Secret random bytes, 32 by default. */
export function random(size?: number): Buffer;

/**
 * The secret that is sealed in `file`. If there is no such file, `make` makes it first.
 * Without an enclave it is kept, unprotected, in `file + ".plain"`.
 */
export function sealed(file: string): Buffer;
export function sealed<T extends {}>(file: string, make: () => T): T;

export interface Provisioning {
  /** The hash of the key that may deliver the secret, as 64 hexadecimal digits. */
  owner: string;
  /** Where to wait for it: "127.0.0.1:7000" by default. */
  listen?: string;
}

/**
 * Waits for the bytes that `cleave provision` delivers. Without an enclave it reads the file `name` in
 * `$CLEAVE_SECRETS`, which is `secrets/` by default.
 */
export function provisioned(name: string, options: Provisioning): Buffer;

/** The enclave has stopped, because a secret would have left it. Every later call throws this again. */
export class LeakError extends Error {}
