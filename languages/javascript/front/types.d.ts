// What the front end exchanges with the core, as tools/partition/src/{program,plan}.rs define it.

import type { Node as Syntax } from "estree";

declare module "estree" {
  /** Acorn gives the offsets, and `parse` adds the parent. */
  interface BaseNodeWithoutComments {
    start: number;
    end: number;
    parent: Syntax;
  }
}

export type Scope = { module: number } | { function: number } | "unit";

export interface Entry {
  name: string | null;
  value: number;
  is_spread?: boolean;
}

export interface Member {
  name: string;
  value: number;
  trigger: "call" | "access" | "implicit";
}

export interface Key {
  field: string | null;
  index: number | null;
}

export type Kind =
  | { kind: "constant"; is_literal: boolean }
  | { kind: "variable"; variable: number }
  | { kind: "module"; file: number }
  | { kind: "library"; name: string }
  | { kind: "operation"; operands: number[] }
  | { kind: "container"; entries: Entry[] }
  | ({ kind: "get"; object: number } & Key)
  | ({ kind: "set"; object: number; value: number } & Key)
  | { kind: "assign"; variable: number; value: number }
  | { kind: "call"; callee: number; arguments: Entry[]; is_new?: boolean }
  | { kind: "function"; function: number }
  | { kind: "class"; name: string; bases: number[]; members: Member[] }
  | { kind: "block"; items: number[] }
  | { kind: "branch"; test: number; arms: number[] }
  | { kind: "loop"; test: number; item: number | null; body: number }
  | { kind: "jump"; target: number }
  | { kind: "return" | "yield" | "raise"; value: number }
  | { kind: "try"; body: number; caught: number | null; handlers: number[] };

export type Node = Kind & { line: number; column: number; form?: "expression" | "statement" };

export interface Parameter {
  variable: number;
  is_rest: boolean;
}

export interface Definition {
  name: string;
  receiver: number | null;
  parameters: Parameter[];
  body: number;
}

export type UnitKind = "link" | "definition" | "statement";

export interface Placement {
  side: "host" | "both" | "enclave";
  gives: number[];
  exports: number[];
  hides: number[];
  is_shared: boolean;
}

export interface Path {
  variable: number;
  fields: string[];
  last: string | null;
  key: number | null;
}

export interface Region {
  crossing: { file: number; line: number } | null;
  variables: number[];
  spoiled: Path[];
  beforehand: Path[];
  then: "continue" | "return" | "rethrow";
}

export interface Plan {
  units: Placement[];
  watched: number[];
  members: string[];
  from_host: Record<number, string>;
  from_enclave: Record<number, string>;
  releases: number[];
  rehearsal: {
    unknown: number[];
    skipped: number[];
    regions: Record<number, Region>;
  };
}
