// One suite of calls from JavaScript, for both engines.
import { readFileSync } from "node:fs";
import { Module, parseModule } from "irsmith";
import { c, importC } from "irsmith/c";
import { defaultTarget, type Jit, jit, ToolError } from "irsmith/run";
import { beforeAll, describe, expect, test } from "vitest";
import type { Compiler } from "../../src/run/compiler.ts";

const source = readFileSync(new URL("../fixtures/run/calls.c", import.meta.url), "utf8");

export function describeCalls(engine: "jit" | "wasm", compiler: () => Compiler) {
  describe(`calls from JavaScript on the ${engine} engine`, () => {
    const notes: string[] = [];
    let compiled: Jit;
    let f: Jit["functions"];

    beforeAll(async () => {
      const args = ["-S", "-emit-llvm", "-fPIC", "calls.c"];
      const text = await compiler().invoke({ action: "compile", args, inputs: { "calls.c": source }, output: "c.ll" });
      const imports = {
        note: (text) => notes.push(text),
        flip: ({ x, y, z }, times) => ({ x: z * times, y, z: x }),
        name_of: (n) => (n === 1 ? "one" : "second"),
      };
      compiled = await jit(parseModule(text), { declarations: source, imports, libraries: ["m"], level: 0 });
      f = compiled.functions;
    }, 90_000);

    test("scalars", () => {
      expect(compiled.engine).toBe(engine);
      expect(f.add(-7, 3)).toBe(-4);
      expect(f.next_unsigned(0xfffffffe)).toBe(0xffffffff);
      expect([f.negate_byte(100), f.double_short(0x9000), f.invert(false), f.other(0)]).toEqual([
        -100,
        0x2000,
        true,
        5,
      ]);
      expect(f.xor_wide(0xdf900294d8f554a5n, 1)).toBe(0xdf900294d8f554a4n);
      expect(f.square(-(2n ** 60n) - 1n)).toBe((2n ** 60n + 1n) ** 2n);
      expect([f.halve(1.1), f.third(1), f.cosine(0)]).toEqual([Math.fround(1.1) / 2, 1 / 3, 1]);
      expect(f.conjugate({ real: 1.5, imag: 2 })).toEqual({ real: 1.5, imag: -2 });
      expect(f.many(1, 0.5, 2, 0.25, 3, 4, 5, -6, -7, 8n)).toBe(10.75);
    });

    test("structs", () => {
      expect(f.divide(17, 5)).toEqual({ quot: 3, rem: 2 });
      expect(f.scale({ x: 1, y: 2, z: 3 }, 0.5)).toEqual({ x: 0.5, y: 1, z: 1.5 });
      const large = { tag: 1, weight: 1.25, id: 2n ** 60n, at: { x: 1, y: 2, z: 3 }, sizes: [4, 5, 0], name: "abc" };
      const grown = {
        tag: 2,
        weight: 2.5,
        id: 2n ** 60n + 1n,
        at: { x: 1, y: 2, z: 4 },
        sizes: [4, 5, -1],
        name: "Xbc",
      };
      expect(f.grow(large)).toEqual(grown);
      const flags = f.toggle({ on: 0, level: -15, seen: true, wide: 2n ** 39n });
      expect(flags).toEqual({ on: 1, level: -16, seen: false, wide: 2n ** 39n + 1n });
      expect(f.to_real({ kind: 0, whole: 3 })).toMatchObject({ kind: 1, real: 3, text: expect.toSatisfy(isAddress) });
    });

    test("objects behind pointers are copied back, however long the list", () => {
      const pair = { quot: 1, rem: 2 };
      f.swap(pair);
      expect(pair).toEqual({ quot: 2, rem: 1 });
      const last = { value: 1, next: null };
      let list = last;
      for (let count = 1; count < 10_000; count++) list = { value: 1, next: list };
      const { next } = list;
      expect([f.total(list), last.value, list.next === next]).toEqual([10_000, 2, true]);
      const [tens, ones] = [[0], [0]];
      f.split(42, tens, ones);
      expect([tens, ones]).toEqual([[4], [2]]);
    });

    test("strings", () => {
      expect([f.length("é€"), f.length("")]).toEqual([5n, 0n]);
      expect([f.skip("prefix", 3), f.skip("", -1), f.greet("Zoë")]).toEqual(["fix", null, "hello, Zoë"]);
    });

    test("buffers", () => {
      const values = Float64Array.of(10, 10, 10, 10);
      f.fill(values.subarray(1), 3);
      expect([...values]).toEqual([10, 10, 11, 12]);
      const shared = Int32Array.of(1, 2, 3);
      expect(f.write_then_read(shared, shared.subarray(1))).toBe(99);
      expect([...f.find(shared, 99)]).toEqual([99, 3]);
      const large = new Float64Array(3_000_000);
      f.fill(large, large.length);
      expect(large.at(-1)).toBe(2_999_999);
    });

    test("callbacks", () => {
      expect(f.apply((n) => f.apply((m) => m + n, 1), 2)).toBe(11);
      const values = Int32Array.of(3, -1, 2);
      f.sort(values, 3, (a, b) => compiled.read(a, c.int) - compiled.read(b, c.int));
      expect([...values]).toEqual([-1, 2, 3]);
      const swapped = ({ quot, rem }) => ({ quot: rem, rem: quot });
      expect(f.compose(swapped, (p) => ({ ...p, rem: -p.rem }), { quot: 1, rem: 2 })).toEqual({ quot: 2, rem: -1 });
      expect([f.flipped_x({ x: 1, y: 2, z: 4 }), f.names_length()]).toEqual([12, 36]);
      expect([f.do_job({ text: "four", values, map: (n) => n * n }), values[0]]).toEqual([16, 16]);
      f.set_handler(compiled.retain((n) => n + 100));
      expect([f.apply((n) => n, 0), f.call_handler(1)]).toEqual([0, 101]);
    });

    test("an error in a callback comes out of the call", () => {
      expect(() => f.apply(() => JSON.parse("{"), 1)).toThrow(SyntaxError);
      expect(() => f.apply(() => "x", 1)).toThrow("The result of a callback must be an integer");
      expect(f.apply((n) => n * 3, 1)).toBe(9);
    });

    test.each([
      [() => f.add(1), "add takes 2 arguments, not 1"],
      [() => f.add(1, 2 ** 31), "Argument 2 of add must be an integer from -2147483648 to 2147483647"],
      [() => f.add(1.5, 1), "but is 1.5"],
      [() => f.next_unsigned(-1), "from 0 to"],
      [() => f.xor_wide(2 ** 53, 0), "a bigint"],
      [() => f.halve("1"), "must be a number, but is a string"],
      [() => f.scale({ x: 1, y: 2 }, 1), "Argument 1 of scale, at z, must be a number, but is undefined"],
      [() => f.scale({ x: 1, y: 2, z: 3, w: 4 }, 1), 'has no member "w"'],
      [() => f.toggle({ on: 2, level: 0, seen: true, wide: 0 }), "from 0 to 1,"],
      [() => f.fill(new Float32Array(2), 1), "an array of double elements"],
      [() => f.length(undefined), "must be a string, a typed array"],
      [() => f.first(1), "it is variadic"],
    ])("a wrong call is refused: %#", (call, message) => expect(call).toThrow(message));

    test("variables, after the constructor has run", () => {
      const counter = compiled.addressOf("counter");
      expect(compiled.read(counter, c.int)).toBe(6);
      compiled.write(counter, c.int, 40);
      expect(f.bump()).toBe(41);
    });

    test("functions made through importC need no declarations", async () => {
      const module = new Module("built", { target: defaultTarget({ engine }) });
      const libc = importC(module, "typedef struct { int quot, rem; } div_t; div_t div(int, int); div_t tenth(int n);");
      libc.define("tenth", (b, n) => libc.ret(b, libc.call(b, "div", [n, 10])));
      const built = await jit(module);
      expect(built.functions.tenth(123)).toEqual({ quot: 12, rem: 3 });
      built.dispose();
    });

    test("an unresolved symbol is named", async () => {
      const module = parseModule("declare void @absent()\ndefine void @f() {\n call void @absent()\n ret void\n}");
      const error = await jit(module, { engine }).catch((error) => error);
      expect(error).toBeInstanceOf(ToolError);
      expect(error.message).toContain("Unresolved symbol: absent.");
    });

    test("a later module, typed by its IR alone, uses this one and keeps its code after dispose", async () => {
      const module = parseModule(`
        @counter = external global i32
        declare i32 @bump()
        declare fastcc i128 @widen({ i8, i64 })
        define fastcc { i1, i128, <2 x float> } @later(i8 %n, [2 x i16] %unused) {
          call i32 @bump()
          %counter = load i32, ptr @counter
          %is42 = icmp eq i32 %counter, 42
          %pair = insertvalue { i8, i64 } { i8 0, i64 3 }, i8 %n, 0
          %wide = call fastcc i128 @widen({ i8, i64 } %pair)
          %a = insertvalue { i1, i128, <2 x float> } { i1 0, i128 0, <2 x float> <float 1.0, float 2.0> }, i1 %is42, 0
          %b = insertvalue { i1, i128, <2 x float> } %a, i128 %wide, 1
          ret { i1, i128, <2 x float> } %b
        }`);
      const later = await jit(module, { uses: [compiled], imports: { widen: ([n, m]) => (BigInt(n) * m) << 70n } });
      compiled.dispose();
      expect(() => f.add(1, 2)).toThrow("disposed");
      expect(() => f.divide(1, 2)).toThrow("disposed");
      expect(later.functions.later(255, [0, 0])).toEqual([true, -3n << 70n, [1, 2]]);
      expect(notes).toEqual([]);
      later.dispose();
      expect(notes).toEqual(["atexit"]);
    });
  });
}

function isAddress(value: unknown) {
  return value === null || typeof value === "bigint";
}
