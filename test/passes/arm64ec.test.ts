import { assertValid, Module, parseModule, UnsupportedError } from "irsmith";
import { c } from "irsmith/c";
import { addArm64ECEntryThunk, addArm64ECExitThunk, lowerArm64EC, mangleArm64EC } from "irsmith/passes";
import { expect, test } from "vitest";

const target = "arm64ec-pc-windows-msvc";
const parse = (text: string) => parseModule(`target triple = "${target}"\n${text}`);

test.each([
  ["f", "#f"],
  ["#f", "#f"],
  ["?f@@YAHH@Z", "?f@@$$hYAHH@Z"],
  ["??$types@U?$Box@H@@@@YAHXZ", "??$types@U?$Box@H@@@@$$hYAHXZ"],
  ["?f@Local@?1??g@@YAXXZ@SAHXZ", "?f@Local@?1??g@@YAXXZ@$$hSAHXZ"],
  ["??@0123456789abcdef0123456789abcdef@", "??@0123456789abcdef0123456789abcdef@$$h@"],
])("%s is %s in native code", (name, native) => {
  expect(mangleArm64EC(name)).toBe(native);
});

test("a C++ name that is cut off, or nested without end, is refused", () => {
  const name = "??$f@P6AXUS@@Y02H@Z$1?x@@3HA@@";
  for (let end = 1; end < name.length; end++) expect(() => mangleArm64EC(name.slice(0, end))).toThrow(UnsupportedError);
  expect(() => mangleArm64EC(`??$f@${"PEA".repeat(100_000)}H@@`)).toThrow(UnsupportedError);
});

test.each([
  ["define void @f(fp128 %x) {\n ret void\n}", "cannot carry fp128, which @f takes"],
  ["define void @f(ptr %p) {\n call x86_fp80 %p()\n ret void\n}", "cannot carry x86_fp80, which a call in function @f"],
  ["define void @f(<vscale x 4 x i32> %x) {\n ret void\n}", "cannot carry <vscale x 4 x i32>"],
  ["define void @f(ptr %p) {\n call void (...) %p(half 1.0)\n ret void\n}", "cannot pass a half to a variadic"],
  ["define void @f(i65 %x) {\n ret void\n}", "cannot carry i65"],
  ["define { double, double } @f(i32 %n, ...) {\n unreachable\n}", "no Arm64EC entry thunk for @f: it is variadic"],
])("a refusal leaves the module as it was: %s", (text, message) => {
  const module = parse(`define void @first() {\n ret void\n}\n${text}`);
  expect(() => lowerArm64EC(module)).toThrow(message);
  expect(module.globals.map(({ name }) => name)).toEqual(["first", "f"]);
});

test("another target and a second run are refused", () => {
  expect(() => lowerArm64EC(new Module("m", { target: "aarch64-linux-gnu" }))).toThrow("is for aarch64");
  const module = parse("define void @f() {\n ret void\n}");
  expect(lowerArm64EC(module).warnings).toEqual([]);
  assertValid(module);
  expect(() => lowerArm64EC(module)).toThrow("already");
});

test("signatures that share a thunk but not their registers get a warning", () => {
  const define = (name: string, type: string) => `define void @${name}(${type} %x) {\n ret void\n}\n`;
  const { warnings } = lowerArm64EC(
    parse(define("a", "[2 x i64]") + define("b", "[2 x ptr]") + define("c", "<4 x float>")),
  );
  expect(warnings).toEqual([expect.stringContaining("@c shares the thunk $ientry_thunk$cdecl$v$m16 with @a")]);
});

test("thunks that are made on demand are shared only where their registers agree", () => {
  const module = new Module("m", { target });
  const returning = (field) => c.function(c.struct(undefined, { a: field, b: field }), []);
  const names = [c.longLong, c.double, c.longLong].map(
    (field) => addArm64ECExitThunk(module, returning(field)).function.name,
  );
  expect(names).toEqual(["$iexit_thunk$cdecl$m16$v", "$iexit_thunk$cdecl$m16$v$v8v8", "$iexit_thunk$cdecl$m16$v"]);
  const entry = addArm64ECEntryThunk(module, returning(c.longLong), { distinct: true });
  expect(entry.function.name).toBe("$ientry_thunk$cdecl$m16$v$x8x8");
  expect(() => entry.assembly('a"\nb')).toThrow("cannot be written in assembly");
  assertValid(module);
});
