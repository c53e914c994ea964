// Turns the families' tables into the public functions.
import { Builder } from "../build/builder.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { AnyType } from "../ir/value.ts";
import { IrsmithError, UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { ARM } from "./arm.ts";
import { ATOMICS } from "./atomics.ts";
import { BPF } from "./bpf.ts";
import { FLOAT_CLASSES } from "./float-classes.ts";
import { HINTS } from "./hints.ts";
import { INTEGERS } from "./integers.ts";
import { MATHS } from "./maths.ts";
import { OPENCL } from "./opencl.ts";
import { OVERFLOW } from "./overflow.ts";
import { Site } from "./site.ts";
import { STACK } from "./stack.ts";
import type { Family, Row } from "./table.ts";
import { XRAY } from "./xray.ts";

/** @internal */
export const BUILTIN_FAMILIES: readonly Family[] = [
  { title: "Integers", prefix: "__builtin_", rows: INTEGERS },
  { title: "Checked arithmetic", prefix: "__builtin_", rows: OVERFLOW },
  { title: "Maths", prefix: "__builtin_", rows: MATHS },
  { title: "Float classes", prefix: "__builtin_", rows: FLOAT_CLASSES },
  { title: "Hints", prefix: "__builtin_", rows: HINTS },
  { title: "The stack", prefix: "__builtin_", rows: STACK },
  { title: "Atomics", prefix: "__", rows: ATOMICS },
  { title: "ARM and AArch64", prefix: "__builtin_", rows: ARM },
  { title: "BPF CO-RE", prefix: "__builtin_", rows: BPF },
  { title: "OpenCL", prefix: "", rows: OPENCL },
  { title: "XRay", prefix: "__", rows: XRAY },
];

type Rows = typeof INTEGERS &
  typeof OVERFLOW &
  typeof MATHS &
  typeof FLOAT_CLASSES &
  typeof HINTS &
  typeof STACK &
  typeof ATOMICS &
  typeof ARM &
  typeof BPF &
  typeof OPENCL &
  typeof XRAY;

/** The type of {@link builtins}. */
export type Builtins = {
  readonly [Name in keyof Rows]: Rows[Name] extends Row<infer Args, infer Result>
    ? (b: Builder, ...args: Args) => Result
    : never;
};

type Emitter = (b: Builder, ...args: readonly unknown[]) => unknown;

function emit(name: string, row: Row, b: Builder, args: readonly unknown[]): unknown {
  if (!(b instanceof Builder)) throw new UsageError(`${name} takes the builder first, not ${describeArgument(b)}.`);
  const { target } = b.module;
  if (target === undefined) {
    throw new UsageError(
      `${name} needs a module with a target, as in new Module("demo", { target: "x86_64-linux-gnu" }).`,
    );
  }
  const site = new Site(b, target, name);
  site.checkAvailable(row);
  const { params } = row;
  if (args.length > params.length || args.length < params.filter((param) => !param.endsWith("?")).length) {
    site.fail(`it takes (${["b", ...params].join(", ")}), but was given ${args.length} after the builder`);
  }
  return row.emit(site, ...(args as never));
}

function emitterOf(name: string, row: Row): Emitter {
  return function emitter(b, ...args) {
    try {
      return emit(name, row, b, args);
    } catch (error) {
      if (error instanceof IrsmithError) Error.captureStackTrace?.(error, emitter);
      throw error;
    }
  };
}

/** Every builtin's function, under its short name and under Clang's. */
const emitters = new Map<string, Emitter>();
const byShortName: Record<string, Emitter> = {};
for (const { prefix, rows } of BUILTIN_FAMILIES) {
  for (const name in rows) {
    byShortName[name] = emitterOf(prefix + name, rows[name]);
    emitters.set(name, byShortName[name]).set(prefix + name, byShortName[name]);
  }
}

/**
 * Clang's builtins, named as in C without the leading `__builtin_` or `__`. Each takes the builder and then C's
 * arguments, and checks them, the target and its CPU features. docs/reference/builtins.md lists them all.
 * @example
 * const { value, overflow } = builtins.smul_overflow(b, x, y);
 * b.if(builtins.expect(b, overflow, false), () => builtins.trap(b));
 * builtins.atomic_fetch_add(b, counter, builtins.popcount(b, value), "relaxed");
 */
export const builtins: Builtins = Object.freeze(byShortName) as Builtins & typeof byShortName;

/**
 * Emits a builtin whose name is known only at run time, with or without Clang's prefix.
 * @example callBuiltin(b, "__builtin_bswap32", [x])
 */
export function callBuiltin(b: Builder, name: string, args: readonly unknown[] = []): AnyType {
  const emitter = emitters.get(name);
  if (!emitter) throw new UsageError(`There is no builtin "${name}".${didYouMean(String(name), emitters.keys())}`);
  if (!Array.isArray(args))
    throw new UsageError(`${name}: the arguments go in an array, not ${describeArgument(args)}.`);
  return emitter(b, ...args);
}
