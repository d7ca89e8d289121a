/** Why the enclave has stopped. A line of 0 means that no place is known. */
export interface Stop {
  phrase: string;
  file: number;
  line: number;
}

/** What native/addon.c exports. */
export interface Addon {
  outbox: Buffer;
  inbox: Buffer;
  /** Has the enclave start, while the host goes on. Call it once, first. */
  wake(): void;
  /**
   * Sends a message, or that many bytes of the outbox. Gives the size of the answer in the inbox, or
   * the answer and its notices.
   */
  exchange(message: Buffer | number): number | [Buffer, Buffer] | Stop;
  /** Unlike a `WeakRef`, this lets go of its object before the running code returns to the event loop. */
  weaken(object: object): number;
  /** When it gives undefined, the reference is gone and must not be used again. */
  revive(reference: number): object | undefined;
  /** Sockets are blocking, and a negative one is minus an `errno`. */
  listen(host: string, port: number): { listener: number; port: number };
  accept(listener: number): number;
}
