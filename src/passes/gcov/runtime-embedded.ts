// A runtime in the module itself, which needs only C's stdio. It moves bytes one at a time, so that it is the same for
// every byte order and every width of size_t.

import type { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import { arrayType, functionType, structType } from "../../ir/compound-types.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { GlobalObject } from "../../ir/globals.ts";
import { i1, i32, i64, ptr, type Type, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { DATA_MAGIC, isCounted, LENGTH_UNITS, type Notes, TAG_COUNTERS, TAG_FUNCTION, TAG_SUMMARY } from "./format.ts";
import { addToList, callC, claimSymbol, defineHelper, defineState, defineTable, type Recording } from "./runtime.ts";

/** The magic number, the version and the stamp. */
const HEADER_WORDS = 3;
const LOCK_EX = 2;
const HAS_FLOCK = ["glibc", "musl", "bionic", "apple", "freebsd"];
/** The lowest that a program's own destructors may have is 101, so these run after them. */
const PRIORITY = 100;
/** The fields of an entry in the program's list of modules. */
const ENTRY = { next: 0, write: 1, reset: 2 };

interface DataImage {
  /** A data file in which nothing has run. */
  readonly words: number[];
  /** The index of each counter's low word. */
  readonly counters: number[];
  readonly runs: number;
}

function emptyDataFile({ format, version, stamp, functions }: Notes): DataImage {
  const lengthOf = (wordCount: number): number => (wordCount * 4) / LENGTH_UNITS[format];
  const words = [DATA_MAGIC, version, stamp, ...(format === "gcc" ? [0] : [])];
  const addSummary = (): number => words.push(TAG_SUMMARY, lengthOf(2), 0, 0) - 2;
  const counters: number[] = [];
  let runs = format === "gcc" ? addSummary() : 0;
  for (const { ident, checksum, graphChecksum, arcs } of functions) {
    const count = arcs.filter(isCounted).length;
    words.push(TAG_FUNCTION, lengthOf(3), ident, checksum, graphChecksum, TAG_COUNTERS, lengthOf(count * 2));
    for (let index = 0; index < count; index++) counters.push(words.push(0, 0) - 2);
  }
  if (format === "llvm") runs = addSummary();
  words.push(0, ...(format === "llvm" ? [0] : []));
  return { words, counters, runs };
}

function open(b: Builder, path: Value, mode: string): Value {
  return callC(b, "fopen", ptr, [path, b.cString(mode)]);
}

function isNull(b: Builder, pointer: Value): Value {
  return b.icmp("eq", pointer, ptr.null());
}

/** Processes that end together, as after a fork, take turns. Closing the file ends the turn. */
function lock(b: Builder, file: Value): void {
  const { module } = b;
  const take = () => callC(b, "flock", i32, [callC(b, "fileno", i32, [file]), i32.const(LOCK_EX)]);
  if (HAS_FLOCK.includes(module.target?.platform.libc ?? "")) take();
  else if (module.triple === "") {
    claimSymbol(module, "flock");
    const flock =
      module.getGlobal("flock") ??
      module.declare("flock", { returns: i32, params: [i32, i32], linkage: "extern_weak" });
    b.if(b.not(isNull(b, flock)), take);
  }
}

/** The function that adds the module's counts to its data file. */
function defineWrite({ module, notes, counters, dataPath }: Recording): IRFunction {
  const empty = emptyDataFile(notes);
  const [template, places] = [
    defineTable(module, "template", empty.words),
    defineTable(module, "places", empty.counters),
  ];
  const image = defineState(module, "image", arrayType(i32, empty.words.length));
  const hasCountedRun = defineState(module, "counted", i1);
  const length = i32.const(empty.words.length);

  return defineHelper(module, "write", (b) => {
    const path = b.cString(dataPath);
    const word = (array: Value, index: Value | number): Value => b.gep(i32, array, [index]);
    const check = (hasFailed: Value): void => b.if(hasFailed, () => callC(b, "perror", voidType, [path]));
    const turn = open(b, path, "ab");
    check(isNull(b, turn));
    b.if(isNull(b, turn), () => b.ret());
    lock(b, turn);

    // Counts from other code, or from a file that was cut off, are dropped.
    const isUsable = b.variable(i1.const(false));
    const input = open(b, path, "rb");
    b.if(b.not(isNull(b, input)), () => {
      const next = (): Value => callC(b, "fgetc", i32, [input]);
      isUsable.set(true);
      b.forRange(0, length, (index) => {
        const bytes = [next(), next(), next(), next()];
        const value = bytes.reduceRight((high, byte) => b.or(b.shl(high, 8), byte));
        const isStale = b.and(
          b.icmp("ult", index, HEADER_WORDS),
          b.icmp("ne", value, b.load(i32, word(template, index))),
        );
        b.store(value, word(image, index));
        b.if(b.or(isStale, b.icmp("slt", bytes[3], 0)), () => {
          isUsable.set(false);
          b.break();
        });
      });
      callC(b, "fclose", i32, [input]);
    });
    b.if(b.not(isUsable.get()), () => b.memcpy(image, template, empty.words.length * 4));

    b.forRange(0, i32.const(counters.count), (index) => {
      const low = word(image, b.load(i32, word(places, index)));
      const high = word(low, 1);
      const earlier = b.or(b.shl(b.zext(b.load(i32, high), i64), 32), b.zext(b.load(i32, low), i64));
      const sum = b.add(earlier, counters.take(b, index));
      b.store(b.trunc(sum, i32), low);
      b.store(b.trunc(b.lshr(sum, 32), i32), high);
    });
    const runs = word(image, empty.runs);
    b.store(b.add(b.load(i32, runs), b.zext(b.not(b.load(i1, hasCountedRun)), i32)), runs);
    b.store(i1.const(true), hasCountedRun);

    const output = open(b, path, "wb");
    check(isNull(b, output));
    b.if(b.not(isNull(b, output)), () => {
      b.forRange(0, length, (index) => {
        const value = b.load(i32, word(image, index));
        for (const shift of [0, 8, 16, 24]) callC(b, "fputc", i32, [b.and(b.lshr(value, shift), 0xff), output]);
      });
      check(b.icmp("ne", callC(b, "fclose", i32, [output]), 0));
    });
    callC(b, "fclose", i32, [turn]);
  });
}

/** Every instrumented module has a copy of such a global, and the linker keeps one for each executable or library. */
function share<Global extends GlobalObject>(global: Global): Global {
  const { module } = global;
  global.linkage = "weak_odr";
  global.visibility = "hidden";
  if (module.target?.objectFormat === "coff") global.comdat = module.comdat(global.name);
  return global;
}

/** Defines a function of the runtime's interface, unless the module has its own. */
function defineShared(module: Module, name: string, returns: Type, body: (b: Builder) => void): void {
  const declared = module.getFunction(name);
  if (declared?.isDeclaration === false) return;
  // A C program may have declared it without a prototype.
  if (declared !== undefined) declared.retype(functionType(returns, []));
  share(module.define(declared ?? module.declare(name, { returns }), body));
}

export function addEmbeddedRuntime(recording: Recording): void {
  const { module, counters } = recording;
  const entryType = structType([ptr, ptr, ptr]);
  const write = defineWrite(recording);
  const reset = defineHelper(module, "reset", (b) => counters.clear(b));
  const entry = defineState(module, "entry", entryType);
  entry.initializer = entryType.const([ptr.null(), write, reset]);
  const modules = share(module.variable("__irsmith_gcov_modules", ptr, { initializer: ptr.null() }));

  const callAll = (b: Builder, field: number): void => {
    const current = b.variable(b.load(ptr, modules));
    b.while(
      () => b.not(isNull(b, current.get())),
      () => {
        b.call(b.load(ptr, b.structGep(entryType, current.get(), field)), [], { type: write.functionType });
        current.set(b.load(ptr, b.structGep(entryType, current.get(), ENTRY.next)));
      },
    );
  };
  defineShared(module, "__gcov_dump", voidType, (b) => callAll(b, ENTRY.write));
  defineShared(module, "__gcov_reset", voidType, (b) => callAll(b, ENTRY.reset));
  if (module.getFunction("__gcov_fork") !== undefined) {
    defineShared(module, "__gcov_fork", i32, (b) => {
      const child = callC(b, "fork", i32);
      b.if(b.icmp("eq", child, 0), () => callAll(b, ENTRY.reset));
      b.ret(child);
    });
  }

  // Microsoft's shared C library does not run a program's list of destructors.
  const usesAtexit = module.target?.objectFormat === "coff";
  const start = defineHelper(module, "start", (b) => {
    b.store(b.load(ptr, modules), b.structGep(entryType, entry, ENTRY.next));
    b.store(entry, modules);
    if (usesAtexit) callC(b, "atexit", i32, [write]);
  });
  addToList(module, "llvm.global_ctors", PRIORITY, start);
  if (!usesAtexit) addToList(module, "llvm.global_dtors", PRIORITY, write);
}
