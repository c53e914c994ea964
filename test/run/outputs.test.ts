import fs from "node:fs";
import { join } from "node:path";
import { parseModule } from "irsmith";
import { build } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { withTemporaryFolder } from "../../src/run/cleanup.ts";
import { Cache, keyOf } from "../../src/run/native/cache.ts";
import { remembered } from "../../src/run/native/remembered.ts";
import { writeWholeFile } from "../../src/run/output-file.ts";
import { windowsPath } from "../../src/run/wasi/descriptors.ts";
import { irsmith } from "../support/cli.ts";
import { scratchFolder } from "../support/tools.ts";

const MAIN = "define i32 @main() {\n  ret i32 0\n}\n";
const read = (path: string) => fs.readFileSync(path, "utf8");

afterEach(() => vi.unstubAllEnvs());

test("an output is written through links, dangling or hard, and keeps its mode", () => {
  const folder = scratchFolder();
  const [link, second, target, hard] = ["link", "second", "target", "hard"].map((name) => join(folder, name));
  fs.symlinkSync("second", link);
  fs.symlinkSync(target, second);
  writeWholeFile(link, "first");
  fs.chmodSync(target, 0o640);
  writeWholeFile(link, "next");
  fs.linkSync(target, hard);
  writeWholeFile(hard, "last");
  expect([fs.readlinkSync(link), read(target), fs.statSync(target).mode & 0o777]).toEqual(["second", "last", 0o640]);
  expect(fs.readdirSync(folder)).toHaveLength(4);
});

test("a read-only file, a folder and a cycle of links are refused", () => {
  const folder = scratchFolder();
  fs.writeFileSync(join(folder, "kept"), "old", { mode: 0o444 });
  fs.symlinkSync("loop", join(folder, "loop"));
  expect(() => writeWholeFile(join(folder, "kept"), "new")).toThrow("read-only");
  expect(() => writeWholeFile(folder, "new")).toThrow("names a folder");
  expect(() => writeWholeFile(join(folder, "absent/"), "new")).toThrow("names a folder");
  expect(() => writeWholeFile(join(folder, "loop"), "new")).toThrow("too many symbolic links");
  expect(read(join(folder, "kept"))).toBe("old");
});

test("a redirected stream is added to", () => {
  const log = join(scratchFolder(), "log");
  fs.writeFileSync(log, "earlier ");
  const descriptor = fs.openSync(log, "a");
  writeWholeFile(`/dev/fd/${descriptor}`, "later");
  fs.closeSync(descriptor);
  expect(read(log)).toBe("earlier later");
});

test.each([
  [["build", "p.ll", "--emit", "llvm", "-o", "alias"], "also an input"],
  [["opt", "p.ll", "--pass", "fold-trampolines", "-o", "p.o"], "names an object file"],
  [["fmt", "p.ll", "-o", "alias.bc"], "also an input"],
])("%j leaves its input alone", (args, message) => {
  const cwd = scratchFolder();
  fs.writeFileSync(join(cwd, "p.ll"), MAIN);
  for (const name of ["alias", "alias.bc"]) fs.symlinkSync("p.ll", join(cwd, name));
  expect(irsmith(args, { cwd }).stderr).toContain(message);
  expect(read(join(cwd, "p.ll"))).toBe(MAIN);
});

test.each([
  [{ output: "a.c" }, "names a source file"],
  [{ output: "a.o", emit: "exe" }, "names an object file"],
  [{ output: "a.dll", target: "wasm32-wasip1" }, "names a Windows DLL"],
  [{ output: "a.o", libraries: ["z"] }, "not linked"],
  [{ libraries: [""] }, "empty string"],
  [{ unitSize: 0 }, "at least 1"],
  [{ lto: "thin" }, "takes a boolean"],
])("build refuses %j", async (options, message) => {
  await expect(build(parseModule(MAIN), options)).rejects.toThrow(message);
});

test("a full temporary folder is named", async () => {
  const folder = scratchFolder();
  vi.stubEnv("TMPDIR", folder);
  const fill = async () => fs.writeFileSync("/dev/full", "x");
  await expect(withTemporaryFolder(fill)).rejects.toThrow(`The temporary folder ${folder} is full`);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test("the cache drops a damaged entry, keeps to its limit, and removes nothing but its own", () => {
  const folder = scratchFolder();
  vi.stubEnv("IRSMITH_CACHE", folder);
  vi.stubEnv("IRSMITH_CACHE_SIZE", "0.25");
  const cache = Cache.open();
  const pathOf = (key: string) => join(folder, "entries", key[0], key);
  cache.put(keyOf("a"), Buffer.from("content"));
  expect(String(cache.get(keyOf("a")))).toBe("content");
  fs.truncateSync(pathOf(keyOf("a")), 35);
  expect(cache.get(keyOf("a"))).toBeUndefined();

  const foreign = `${pathOf(keyOf("a"))}.txt`;
  fs.writeFileSync(foreign, "mine");
  const keys = Array.from({ length: 200 }, (_, index) => keyOf(index));
  for (const key of keys) cache.put(key, new Uint8Array(5000));
  cache.trim();
  const kept = keys.filter((key) => cache.get(key));
  expect(kept.length).toBeGreaterThan(20);
  expect(kept.length * 5000).toBeLessThan(2 ** 18);
  expect(read(foreign)).toBe("mine");
});

test("a finding is remembered until one of its files changes, and a failure is not", () => {
  const folder = scratchFolder();
  const tool = join(folder, "tool");
  vi.stubEnv("IRSMITH_CACHE", folder);
  let asked = 0;
  const ask = (files?: string[]) => remembered(["question"], () => ({ value: ++asked, files }));
  expect([ask(), ask([tool]), ask([tool])]).toEqual([1, 2, 2]);
  fs.writeFileSync(tool, "new");
  expect([ask([tool]), ask([tool])]).toEqual([3, 3]);
});

test.each([
  ["C:\\work/data.txt", "C:\\work/data.txt"],
  ["C:\\work/D:\\Temp\\main.gcda", "D:\\Temp\\main.gcda"],
  ["C:\\work/d:/x", "d:/x"],
  ["C:\\work/\\\\server\\share\\x", "\\\\server\\share\\x"],
  ["tmp/x", "tmp/x"],
])("on Windows, WASI's %s is %s", (path, expected) => expect(windowsPath(path)).toBe(expected));
