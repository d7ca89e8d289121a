// What the front end's emitted code and the runtime expect of each other.
//
// On the host and in both worlds the runtime is the global `$cleave`, which exists before any emitted
// code runs. So CommonJS and ES modules are emitted alike. For this source, in file 0:
//
//     const rate = load();                                 // the host's
//     const key = cleave.secret(7);                        // step 0, which hides `key`
//     function f(x) { return declassify(x * rate + key); } // step 1, given `rate`, exports `f`
//
// the host's text is, line for line:
//
//     const rate = load();
//     $cleave.step(0, 0, []); const key = $cleave.hidden("key");
//     const [f] = $cleave.step(0, 1, [rate]);
//
// and the secret world's:
//
//     $cleave.module(0, function* () { let rate; const cleave = $cleave.api; yield;
//     const key = cleave.secret(7);
//     [rate] = yield []; function f(x) { return $cleave.release(0, x * rate + key); } yield [f]; });

/** An index into `Program.files`, and a line from 1. */
export interface Place {
  file: number;
  line: number;
}

/** `$cleave` in the host's modules. `require("cleave")` and `import "cleave"` work there as written. */
export interface Host {
  /** What those give. Only `declassify` and `LeakError` work on the host. */
  readonly api: Api;
  /**
   * Has the enclave take a module's next step. `index` counts that module's steps from 0. Returns
   * what the generator yields at the end of the step, and throws what it throws. Nothing is copied
   * back into `gives`.
   */
  step(file: number, index: number, gives: unknown[]): any[];
  /** The placeholder for one of `hides`. Using it, or passing it inside, throws a LeakError. */
  hidden(name: string): any;
  /**
   * One of `watched`, by its `VariableId`. From now on `read` is called before each message, and a
   * value that is new, or has changed in depth, is sent first. If `read` throws, it is passed over.
   */
  watch(variable: number, read: () => unknown): void;
  /** An `is_shared` function or class, by any number that the worlds use too. Returns `value`. */
  share<T>(id: number, value: T): T;
  /**
   * What `fromHost(name)` means inside. Call it before the module's first step, as in
   * `$cleave.offer("process.env", () => process.env)`. A name that was not offered is looked up as a
   * dotted path from `globalThis`, so only modules and names such as `__dirname` need it.
   */
  offer(name: string, read: () => unknown): void;
  /** `require` as that file would have it, for offers in ES modules. */
  require(file: number, specifier: string): any;
}

/** The package `cleave`. */
export type Api = typeof import("../package/index.js");

/** `$cleave` in both worlds. */
export interface Inside {
  /**
   * Registers a module. Just before its first step the generator runs to its first `yield`, whose
   * operand is ignored. Each `yield` evaluates to the `gives` of the next step, and the operand of
   * the following one (or of `return`) is that step's `exports`, or undefined for none.
   * Links between modules are the front end's own, through globals that its scripts define.
   */
  module(file: number, body: () => Generator<unknown[] | undefined, unknown[] | void, any[]>): void;
  /** Where the host's new values of a watched variable go. One that came earlier is written at once. */
  watch(variable: number, write: (value: any) => void): void;
  /** As on the host. Instances of a shared class cross as copies of their own enumerable fields. */
  share<T>(id: number, value: T): T;
  /**
   * One of `from_host`. It asks the host each time, unless the answer was a handle. `console` and
   * `console.NAME` need no offer. The global `console` inside, which libraries see, prints nothing.
   */
  fromHost(name: string): any;
  /** One of `releases`. `site` is any integer from 0 that both worlds use, such as the `NodeId`. */
  release<T>(site: number, value: T): T;
  /** What `require("cleave")` and `import "cleave"` give; it is its own `default`. */
  readonly api: Api;
  /** For shims: what `make` makes of secret random bytes. The public world gets a fresh secret. */
  draw<T>(size: number, make: (bytes: Uint8Array) => T): T;

  // The rest is for the rehearsal, in the public world.

  /** Plugs the rehearsal's library in. Call it from the first of the public world's `scripts`. */
  rehearse(rehearsal: Rehearsal): void;
  /** Stops the enclave, because a secret decides whether it crosses at that place. */
  stop(file: number, line: number): never;
  /**
   * Whether `value` is a proxy of the host's, a function of `api`, or a method of the host's console.
   * Call it, or write to it, even with unknown arguments: it stops the enclave if it must, and names
   * the line. Never spoil it, or look through it: each look is a message, which both worlds must send.
   */
  isBoundary(value: unknown): boolean;
  /** The innermost place in the user's files on the stack. It takes some microseconds. */
  here(): Place | undefined;
}

/** What the rehearsal's library gives the runtime. */
export interface Rehearsal {
  /** The unknown. It and what `fresh` gives must be proxies or symbols. */
  unknown: unknown;
  /** What `secret`, `random`, `sealed` and `provisioned` give in place of a new secret. */
  fresh(): unknown;
  /**
   * True for the unknown, a fresh secret and a spoiled object, but not for what merely holds one.
   * It is asked of each object in a message, so it must be quick, and must not trigger a proxy's traps.
   * A spoiled object can still cross as a handle, but the host cannot read its fields.
   */
  isUnknown(value: unknown): boolean;
  /** Makes an object count as unknown. `crypto.getRandomValues` does so to its argument. */
  spoil(object: object): void;
  /** Whether a thrown value is the `Unknown` signal. One that reaches the runtime stops the enclave. */
  isSignal(thrown: unknown): boolean;
  /** The place of the latest `return`, which is named if a result holds the unknown. */
  lastReturn(): Place | undefined;
  /** Where a signal was thrown. Without this, or for undefined, `lastReturn` is named. */
  placeOf?(signal: unknown): Place | undefined;
}

/**
 * One world's code. Each text is compiled by itself as a classic script, which is sloppy unless it
 * says otherwise. All run at start-up, in order, `scripts` first, and none may cross the boundary then.
 * `modules[i]` is compiled under the name of file `i` and keeps its lines, which is how the runtime
 * finds a place: it takes the innermost frame with such a name. So do not pass these through esbuild.
 */
export interface World {
  /** The rehearsal's library and the bundled dependencies. For a quick start, load those lazily. */
  scripts: string[];
  /** One for each file, or null for a file that has no steps. */
  modules: (string | null)[];
}

/** One of `Program.files`. */
export interface SourceFile {
  /** As in `File.path`. */
  path: string;
  format: "commonjs" | "module";
  /** The host's text, without a byte-order mark. Its imports are resolved as the original's would be. */
  host: string;
  /** How many lines the original has. */
  lines: number;
}

/** The argument of `assemble`, which `runtime/assemble.js` exports. */
export interface Assembly {
  files: SourceFile[];
  secretWorld: World;
  publicWorld: World;
  /** `Plan.members`. */
  members: string[];
  /** As `cleave` gave them. */
  folder: string;
  bundle: string;
}

/** Throws an Error, with the file and line in its message, if QuickJS cannot compile a text. */
export type Assemble = (assembly: Assembly) => void;

/** As `Role` in JSON. */
export type Role =
  "pure" | "scalar" | "random" | "source" | "release" | "host" | { missing: { because: string } };

/** What one of Node's modules or globals is to an enclave. */
export interface Library {
  role: Role;
  /** The members whose role differs, by dotted path. */
  parts?: Record<string, Role>;
  /**
   * The absolute path of an ES module to bundle in its place. For a module, it has the same named and
   * default exports. For a global, it exports that name, which suits esbuild's `inject`; user code
   * needs it put on `globalThis`. What is not the host's, and has no shim, is there already.
   * What a shim imports resolves from its own folder, with no further aliases.
   */
  shim?: string;
}

/** What `runtime/libraries.js` exports. */
export interface Libraries {
  /** By name without "node:", with "cleave". A built-in module that is not listed is the host's. */
  modules: Record<string, Library>;
  /** A global that is not listed is the host's. */
  globals: Record<string, Library>;
}
