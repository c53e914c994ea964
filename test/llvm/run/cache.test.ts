import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { i32, Module, parseModule, ptr, VerifyError } from "irsmith";
import { type BuildOptions, build } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { ModulePrinter } from "../../../src/text/print/module.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";

afterEach(() => vi.unstubAllEnvs());

interface Part {
  readonly name: string;
  readonly factor: number;
  readonly word: string;
  readonly isInternal: boolean;
}

const PARTS: readonly Part[] = Array.from({ length: 9 }, (_, n) => ({
  name: `f${n}`,
  factor: n + 2,
  word: `w${n}`,
  isInternal: n % 3 > 0,
}));
const UNIT_SIZE = 30;

/** Each function prints its word, updates a shared counter, and calls the one before it. */
function programOf(parts: readonly Part[]): Module {
  const module = new Module("program", { target: "x86_64-linux-gnu" });
  const printf = module.declare("printf", { returns: i32, params: [ptr], variadic: true });
  const counter = module.variable("counter", i32, { initializer: 1, linkage: "internal" });
  const last = parts.reduce(
    (previous, { name, factor, word, isInternal }) =>
      module.define(name, { linkage: isInternal ? "internal" : "external" }, (b) => {
        const value = b.variable(b.mul(b.load(i32, counter), factor));
        b.match(b.and(value.get(), 3), [[0, () => value.set(b.add(value.get(), 1))]], () => {});
        b.store(value.get(), counter);
        b.call(printf, [module.cString(`${word} %d;`), value.get()]);
        if (previous) b.call(previous);
      }),
    undefined,
  );
  module.define("main", { returns: i32 }, (b) => {
    b.call(last);
    b.ret(0);
  });
  return module;
}

function outputOf(parts: readonly Part[]): string {
  let counter = 1;
  const printed = parts.toReversed().map(({ factor, word }) => {
    counter = Math.imul(counter, factor);
    if ((counter & 3) === 0) counter++;
    return `${word} ${counter};`;
  });
  return printed.join("");
}

/** A Clang that logs its runs, with a cache of its own. */
function watchedClang() {
  const folder = scratchFolder();
  const [clang, log, cache, output] = ["clang", "log", "cache", "program"].map((name) => join(folder, name));
  writeFileSync(clang, `#!/bin/sh\necho "$*" >> "${log}"\nexec ${llvmTool("clang")} "$@"\n`, { mode: 0o755 });
  vi.stubEnv("IRSMITH_CLANG", clang);
  vi.stubEnv("IRSMITH_CACHE", cache);
  /** Builds and checks a program, and gives how many units were compiled. */
  async function compilesFor(parts: readonly Part[], options: BuildOptions = {}): Promise<number> {
    writeFileSync(log, "");
    await build(programOf(parts), { output, unitSize: UNIT_SIZE, ...options });
    expect(tool(output, []).stdout).toBe(outputOf(parts));
    return readFileSync(log, "utf8").match(/ -c /g)?.length ?? 0;
  }
  return { clang, cache, output, compilesFor };
}

const entriesIn = (cache: string) =>
  readdirSync(cache, { recursive: true })
    .map((name) => join(cache, name))
    .filter((path) => statSync(path).isFile());

test.each([0, 2])("at level %i, only what changed is compiled again, and damage only costs time", async (level) => {
  const { clang, cache, compilesFor } = watchedClang();
  const units = await compilesFor(PARTS, { level });
  expect(units).toBeGreaterThan(2);
  expect(await compilesFor(PARTS, { level })).toBe(0);
  // When optimising, the unit of its caller has a copy of it.
  const afterEdit = await compilesFor(PARTS.with(4, { ...PARTS[4], factor: 99 }), { level });
  expect(level === 0 ? [1] : [1, 2]).toContain(afterEdit);

  for (const entry of entriesIn(cache))
    writeFileSync(
      entry,
      readFileSync(entry).map((byte, at) => (at === 40 ? ~byte : byte)),
    );
  expect(await compilesFor(PARTS, { level })).toBe(units);
  writeFileSync(clang, "# Another compiler\n", { flag: "a" });
  expect(await compilesFor(PARTS, { level })).toBe(units);
});

test("a unit that has not changed is not printed, and an edit that its checksum misses is still seen", async () => {
  const { compilesFor } = watchedClang();
  const printed = vi.spyOn(ModulePrinter.prototype, "printHeader");
  try {
    await compilesFor(PARTS);
    printed.mockClear();
    await compilesFor(PARTS);
    expect(printed).toHaveBeenCalledTimes(0);
    expect(await compilesFor(PARTS.with(4, { ...PARTS[4], word: "x4" }))).toBe(1);
    expect(printed).toHaveBeenCalledTimes(1);
  } finally {
    printed.mockRestore();
  }
});

test("a cache that cannot be written, or is turned off, only costs time", async () => {
  const { cache, compilesFor } = watchedClang();
  writeFileSync(cache, "a file in the way");
  const units = await compilesFor(PARTS, { level: 2 });
  vi.stubEnv("IRSMITH_CACHE", "none");
  expect(await compilesFor(PARTS, { level: 2 })).toBe(units);
});

test.each([{}, { level: 2, lto: true }])("a file that assembly reads is read again, with %j", async (options) => {
  const folder = scratchFolder();
  vi.stubEnv("IRSMITH_CACHE", join(folder, "cache"));
  const [data, output] = [join(folder, "data"), join(folder, "program")];
  const embedding = parseModule(`module asm ".data; .globl byte; byte: .incbin \\22${data}\\22"`);
  const main = parseModule(`@byte = external global i8
    define i32 @main() {
      %byte = load i8, ptr @byte
      %status = zext i8 %byte to i32
      ret i32 %status
    }`);
  for (const byte of [1, 2]) {
    writeFileSync(data, Uint8Array.of(byte));
    await build([embedding, main], { output, ...options });
    expect(tryTool(output, []).status).toBe(byte);
  }
});

test("a build that is killed at any moment leaves a cache that works", async () => {
  const folder = scratchFolder();
  vi.stubEnv("IRSMITH_CACHE", join(folder, "cache"));
  vi.stubEnv("TMPDIR", folder);
  const [source, output] = [join(folder, "program.ll"), join(folder, "program")];
  writeFileSync(source, String(programOf(PARTS)));
  const options = { output, unitSize: UNIT_SIZE };
  // Every write is cut short once in turn, by a kill in the middle of it.
  const script = (doomed) => `
    import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    const { writeFileSync } = fs;
    let count = 0;
    fs.writeFileSync = (path, bytes, ...rest) => {
      if (!String(path).startsWith(process.env.IRSMITH_CACHE) || ++count < ${doomed}) return writeFileSync(path, bytes, ...rest);
      writeFileSync(path, bytes.slice(0, bytes.length >> 1), ...rest);
      process.kill(process.pid, "SIGKILL");
    };
    syncBuiltinESMExports();
    await (await import("irsmith/run")).build(${JSON.stringify(source)}, ${JSON.stringify(options)});`;
  const isKilled = (doomed) =>
    spawnSync(process.execPath, ["--input-type=module", "-e", script(doomed)]).signal === "SIGKILL";
  let kills = 0;
  // Each later run makes the write that the one before it was killed in.
  while (isKilled(kills === 0 ? 1 : 2)) kills++;
  expect(kills).toBeGreaterThan(1);
  await build(source, options);
  expect(tool(output, []).stdout).toBe(outputOf(PARTS));
});

test("builds at the same time share a cache", async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "cache"));
  vi.stubEnv("IRSMITH_CACHE", join(folder, "cache"));
  const outputs = ["a", "b", "c"].map((name) => join(folder, name));
  await Promise.all(outputs.map((output) => build(programOf(PARTS), { output, unitSize: UNIT_SIZE, level: 2 })));
  for (const output of outputs) expect(tool(output, []).stdout).toBe(outputOf(PARTS));
});

const change = fc.record({
  edit: fc.constantFrom("none", "factor", "word", "linkage", "insert", "remove"),
  place: fc.nat(),
  options: fc.constantFrom<BuildOptions>(
    {},
    { level: 2 },
    { level: "z" },
    { cpu: "x86-64-v2" },
    { level: 2, cpu: "x86-64-v2" },
    { level: 1, lto: true },
    { compileArgs: ["-ffunction-sections"] },
    { unitSize: Infinity },
  ),
});

function edited(parts: readonly Part[], edit: string, place: number): readonly Part[] {
  const at = place % parts.length;
  const part = parts[at];
  if (edit === "factor") return parts.with(at, { ...part, factor: part.factor + 2 });
  if (edit === "word") return parts.with(at, { ...part, word: `${part.word}x` });
  if (edit === "linkage") return parts.with(at, { ...part, isInternal: !part.isInternal });
  if (edit === "insert") return parts.toSpliced(at, 0, { ...part, name: `${part.name}.${place}.${parts.length}` });
  return edit === "remove" ? parts.toSpliced(at, 1) : parts;
}

test("after any edits and changes of options, a cached build has the code of a clean one", async () => {
  const { cache, output, compilesFor } = watchedClang();
  const code = () => tool(llvmTool("llvm-objdump"), ["-s", "-j", ".text", "-j", ".rodata", output]).stdout;
  const property = fc.asyncProperty(fc.array(change, { minLength: 5, maxLength: 5 }), async (changes) => {
    let parts = PARTS;
    for (const { edit, place, options } of changes) {
      parts = edited(parts, edit, place);
      vi.stubEnv("IRSMITH_CACHE", cache);
      await compilesFor(parts, options);
      const cached = code();
      vi.stubEnv("IRSMITH_CACHE", "none");
      await compilesFor(parts, options);
      expect(cached).toBe(code());
    }
  });
  await fc.assert(property, { seed: 19, numRuns: Number(process.env.RUNS ?? 3), endOnFailure: true });
});

test("a module that is not valid leaves no object in the cache, though Clang has started on it", async () => {
  const { cache, compilesFor } = watchedClang();
  await compilesFor(PARTS);
  const before = entriesIn(cache);
  const module = programOf(PARTS);
  module.getFunction("main").entry.last.erase();
  await expect(build(module)).rejects.toThrow(VerifyError);
  expect(entriesIn(cache)).toEqual(before);
});
