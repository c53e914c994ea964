// Tells gdb and perf about JIT code.

import { closeSync, constants, openSync, writeSync } from "node:fs";
import { findSymbol, type Library, loadKoffi } from "../../native/koffi.ts";
import { requireNow } from "../../packages.ts";
import { type ElfObject, type ElfSection, STT } from "../elf/object.ts";
import { writeElf } from "../elf/write.ts";
import { functionAt, getPointer, PROCEDURE, setPointer, viewAt } from "./foreign.ts";

type Addresses = ReadonlyMap<ElfSection, bigint>;

/** The offsets in gdb's `jit_descriptor` and `jit_code_entry`, and its actions (gdb's manual, "JIT Interface"). */
const DESCRIPTOR = { action: 4, relevant: 8, first: 16, size: 24 };
const ENTRY = { next: 0, previous: 8, file: 16, fileSize: 24, size: 32 };
const [REGISTER, UNREGISTER] = [1, 2];

/** What gdb may still read. */
const registered = new Set<object>();

/** Shows gdb an object that has debug info, through libLLVM's copy of its interface. Gives the way to take it back. */
export function showToDebugger(libLLVM: Library, object: ElfObject, addresses: Addresses): (() => void) | undefined {
  if (!object.sections.some(({ name }) => name === ".debug_info")) return undefined;
  const [descriptorAt, hook] = ["__jit_debug_descriptor", "__jit_debug_register_code"].map((name) =>
    findSymbol(libLLVM, name),
  );
  if (descriptorAt === undefined || hook === undefined) return undefined;
  const descriptor = viewAt(descriptorAt, DESCRIPTOR.size);
  const memory = { file: writeElf(object, addresses), entry: new DataView(new ArrayBuffer(ENTRY.size)) };
  const { file, entry } = memory;
  const entryAt = loadKoffi().address(entry.buffer);
  setPointer(entry, ENTRY.file, loadKoffi().address(file));
  setPointer(entry, ENTRY.fileSize, BigInt(file.length));
  registered.add(memory);

  const notify = (action: number) => {
    descriptor.setUint32(DESCRIPTOR.action, action, true);
    setPointer(descriptor, DESCRIPTOR.relevant, entryAt);
    functionAt(hook, PROCEDURE)();
  };
  const join = (previous: bigint, next: bigint) => {
    if (previous === 0n) setPointer(descriptor, DESCRIPTOR.first, next);
    else setPointer(viewAt(previous, ENTRY.size), ENTRY.next, next);
    if (next !== 0n) setPointer(viewAt(next, ENTRY.size), ENTRY.previous, previous);
  };
  const { isMainThread } = requireNow<typeof import("node:worker_threads")>("node:worker_threads");
  // The list is for a debugger that attaches later. It has no lock, so workers leave it alone.
  if (isMainThread) {
    join(entryAt, getPointer(descriptor, DESCRIPTOR.first));
    join(0n, entryAt);
  }
  notify(REGISTER);
  return () => {
    if (isMainThread) join(getPointer(entry, ENTRY.previous), getPointer(entry, ENTRY.next));
    notify(UNREGISTER);
    registered.delete(memory);
  };
}

/** perf sets PERF_BUILDID_DIR for the command that it starts. */
export function isProfiled(): boolean {
  const { IRSMITH_PERF, PERF_BUILDID_DIR } = process.env;
  return IRSMITH_PERF === undefined ? PERF_BUILDID_DIR !== undefined : IRSMITH_PERF === "1";
}

/** Adds an object's functions to the file in which perf looks for them (Linux's tools/perf/Documentation/jit-interface.txt). */
export function showToProfiler({ symbols }: ElfObject, addresses: Addresses): void {
  const lines = symbols.flatMap(({ name, type, section, value, size }) => {
    const start = type === STT.FUNC && size > 0 ? addresses.get(section as ElfSection) : undefined;
    if (start === undefined) return [];
    return `${(start + BigInt(value)).toString(16)} ${size.toString(16)} ${name.replaceAll("\n", " ")}\n`;
  });
  // The folder is shared with other users, so a link there is not followed.
  const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | constants.O_NOFOLLOW;
  const descriptor = openSync(`/tmp/perf-${process.pid}.map`, flags, 0o600);
  try {
    writeSync(descriptor, lines.join(""));
  } finally {
    closeSync(descriptor);
  }
}
