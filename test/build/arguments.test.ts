import {
  arrayType,
  Builder,
  blockAddress,
  findTarget,
  formatValue,
  functionType,
  i8,
  i32,
  inlineAsm,
  Module,
  ModuleStream,
  metadataTuple,
  namedStruct,
  parseModule,
  printModule,
  ptr,
  replaceAllUses,
  structType,
  UsageError,
  usesOf,
  vectorType,
  verify,
} from "irsmith";
import { expect, test } from "vitest";
import { bodyOf, x86Module } from "../support/building.ts";

const WRONG_ARGUMENTS = [
  [() => functionType(i32, [i32], true), /options as an object, not a boolean\. They are variadic/],
  [() => vectorType(i32, 4, true), /options as an object/],
  [() => new Module("m", "x86_64-linux-gnu"), /options as an object, not a string/],
  [(module) => module.variable("v", i32, 5), /options as an object/],
  [(module) => module.variable("v", i32, i32.const(5)), /goes in \{ initializer \}/],
  [(module) => module.variable("v", arrayType(i8, 3), { initializer: "hi" }), /stringConstant/],
  [(module) => module.variable("v", i32, { initializer: null }), /type i32, but is null/],
  [(module) => module.declare("f", { params: i32 }), /list of types/],
  [
    (module) => module.declare("f", { params: { n: i32 }, attributes: { params: { n: { signext: true } } } }),
    /are an array/,
  ],
  [(module) => module.declare("f", { section: 3 }), /must be a string/],
  [(module) => module.declare("f", { comdat: x86Module().comdat("c") }), /its module's comdat/],
  [(module) => module.alias("a", "f"), /constant pointer/],
  [(module) => module.addNamedMetadata("", metadataTuple([])), /takes a name/],
  [(module) => module.addNamedMetadata("n", [1]), /takes a node/],
  [(module) => module.comdat("a\0"), /NUL/],
  [(module) => blockAddress(module.declare("f")), /takes a block/],
  [(module) => module.declare("f").addBlock().insert(i32.const(1)), /takes an instruction/],
  [(module) => module.declare("f").addBlock().moveAfter(undefined), /takes a block/],
  [(module) => printModule(module), /function that gets the bytes/],
  [(module) => new ModuleStream(module), /function that gets the bytes/],
  [(module) => formatValue(module), /toString/],
  [(module) => verify(Promise.resolve(module)), /is an await missing/],
  [(module) => module.declare("a\ud800"), /half of a surrogate pair/],
  [() => inlineAsm("nop"), /a function type, and then/],
  [() => findTarget(), /as a string/],
  [() => replaceAllUses(undefined, i32.const(1)), /Only a value has uses/],
  [() => new Builder(), /takes a module/],
  [() => namedStruct("a\0"), /NUL/],
  [() => functionType(i32, i32), /array of parameter types/],
  [() => structType([i32]).const({ x: 1 }), /takes an array/],
  [() => metadataTuple([], { distnct: true }), /Did you mean "distinct"/],
  [() => usesOf(undefined), /Only a value has uses/],
];

test.each(WRONG_ARGUMENTS)("wrong argument %# is explained", (call, message) => {
  expect(() => call(x86Module())).toThrow(message);
  expect(() => call(x86Module())).toThrow(UsageError);
});

test("nested arrays and null make initialisers", () => {
  const module = x86Module();
  const type = arrayType(structType([ptr, arrayType(i8, 2)]), 2);
  const table = module.variable("table", type, {
    initializer: [
      [module.declare("f"), [1, 2]],
      [null, [3, 4]],
    ],
  });
  expect(formatValue(table)).toMatch(/\{ ptr @f, \[2 x i8\] .* \{ ptr null, \[2 x i8\] /);
});

test("an intrinsic takes booleans, and forRange a name", () => {
  const lines = bodyOf({ params: [i32] }, (b, n) => b.forRange(0, n, (i) => b.intrinsic("ctlz", [i, false]), "i"));
  expect(lines.join("\n")).toContain("@llvm.ctlz.i32(i32 %i, i1 false)");
});

test.each([{ callingConvention: "fastcc" }, { attributes: { params: [{ signext: true }] } }])(
  "a definition cannot change how earlier calls pass values: %j",
  (passing) => {
    const attempt = (declared, isCalled) => {
      const module = x86Module();
      const callee = module.declare("callee", { params: [i8], ...declared });
      module.define("caller", {}, (b) => (isCalled ? b.call(callee, [1]) : b.store(callee, b.alloca(ptr))));
      module.define("callee", { params: [i8], ...passing }, () => undefined);
      return verify(module);
    };
    expect(() => attempt({}, true)).toThrow(/called already \(in function @caller/);
    expect(attempt(passing, true)).toEqual([]);
    expect(attempt({}, false)).toEqual([]);
  },
);

test.each([
  ["linkage", "Internal"],
  ["threadLocal", true],
  ["align", 3],
  ["align", 0],
])("the verifier sees %s assigned %j", (key, value) => {
  const module = x86Module();
  module.variable("v", i32, { initializer: 0 })[key] = value;
  expect(verify(module).map(String)).toEqual([expect.stringContaining(`its ${key}`)]);
});

test("the verifier sees the address of a block whose body was deleted", () => {
  const module = parseModule(`@t = global ptr blockaddress(@f, %b)
    define void @f() { br label %b  b: ret void }`);
  const fn = module.functions[0];
  fn.deleteBody();
  module.define(fn, () => undefined);
  expect(verify(module).map(String)).toEqual([expect.stringContaining("not in its function")]);
});

test("a global that a stream has mentioned cannot be renamed, replaced or erased", () => {
  const module = x86Module();
  const [used, other] = ["used", "other"].map((name) => module.variable(name, i32, { initializer: 0 }));
  const stream = new ModuleStream(module, () => undefined);
  stream.write(module.define("f", { returns: i32 }, (b) => b.ret(b.load(i32, used))));
  expect(() => replaceAllUses(used, other)).toThrow("Cannot replace @used: a stream has written");
  expect(() => used.erase()).toThrow("Cannot erase @used");
  expect(() => Object.assign(used, { name: "new" })).toThrow("Cannot rename @used");
  other.erase();
  expect(module.variables).toEqual([used]);
});
