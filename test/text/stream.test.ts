// An edit to a module that is being streamed is either in the text or refused.
import {
  assertValid,
  blockAddress,
  DebugInfo,
  hasUses,
  i32,
  i64,
  Module,
  ModuleStream,
  metadataTuple,
  namedStruct,
  parseModule,
  ptr,
  replaceAllUses,
  UnsupportedError,
  UsageError,
  usesOf,
  verify,
} from "irsmith";
import { expect, test } from "vitest";

function open(module = new Module("m", { target: "x86_64-linux-gnu" }), options = {}) {
  const pieces = [];
  const stream = new ModuleStream(module, (bytes) => pieces.push(bytes), options);
  const finish = () => {
    stream.end();
    const result = parseModule(Buffer.concat(pieces));
    expect(assertValid(result)).toEqual([]);
    return result;
  };
  return { module, stream, finish };
}

const SIGNATURE = { returns: i32, params: [i32] };

/** A stream that has written `main`, which calls a declared function and loads a variable. */
function afterMain() {
  const { module, stream, finish } = open();
  const debug = new DebugInfo(module);
  const callee = module.declare("callee", SIGNATURE);
  const variable = module.variable("variable", i32, { initializer: 1 });
  const main = module.define("main", SIGNATURE, (b) => {
    debug.function(b, { line: 1 });
    b.ret(b.call(callee, [b.load(i32, variable)]));
  });
  const [block, load, subprogram] = [main.entry, main.entry.first, main.getMetadata("dbg")];
  stream.write(main);
  return { module, stream, finish, callee, variable, main, block, load, subprogram };
}

const assign = (part, key, value) => (it) => Object.assign(it[part], { [key]: value });

test.each([
  ["the function's name", assign("main", "name", "other")],
  ["its attributes", assign("main", "attributes", { function: { cold: true } })],
  ["its personality", (it) => Object.assign(it.main, { personality: it.callee })],
  ["its metadata", ({ main }) => main.setMetadata("note", metadataTuple([]))],
  ["a parameter's name", ({ main }) => Object.assign(main.params[0], { name: "x" })],
  ["a block's name", assign("block", "name", "x")],
  ["an instruction's name", assign("load", "name", "x")],
  ["its location", assign("load", "location", undefined)],
  ["its alignment", assign("load", "align", 1)],
  ["its scope", assign("load", "syncScope", "singlethread")],
  ["its debug records", assign("load", "debugRecords", [])],
  ["a written node", ({ subprogram }) => subprogram.set("line", 2)],
  ["a used global's name", assign("variable", "name", "other")],
  ["erasing a used global", ({ variable }) => variable.erase()],
  ["replacing its uses", ({ variable, callee }) => replaceAllUses(variable, callee)],
  ["listing its uses", ({ variable }) => usesOf(variable)],
  [
    "defining a callee with another convention",
    ({ module }) => module.define("callee", { ...SIGNATURE, callingConvention: "fastcc" }, (b, x) => b.ret(x)),
  ],
])("%s is refused at once", (_, edit) => {
  const streamed = afterMain();
  expect(() => edit(streamed)).toThrow(UsageError);
});

test.each([
  ["linkage of @main", assign("main", "linkage", "internal")],
  ["section of @main", assign("main", "section", ".hot")],
  ["callingConvention of @main", assign("main", "callingConvention", "fastcc")],
  ["calling convention of @callee", assign("callee", "callingConvention", "fastcc")],
  ["attributes of @callee", assign("callee", "attributes", { params: [{ inreg: true }] })],
  ["target", assign("module", "triple", "aarch64-linux-gnu")],
  ["sourceFilename", assign("module", "sourceFilename", "other.c")],
])("a change of the %s is refused by end", (what, edit) => {
  const streamed = afterMain();
  edit(streamed);
  expect(streamed.finish).toThrow(`${what} changed after the stream`);
});

test("edits of what is not yet written are honoured", () => {
  const { module, variable, callee, finish, main } = afterMain();
  variable.initializer = 7;
  module.define(callee, (b, x) => b.ret(x));
  callee.linkage = "internal";
  expect([hasUses(variable), hasUses(main)]).toEqual([true, false]);
  expect(String(finish())).toMatch(/@variable = global i32 7[\s\S]*define internal i32 @callee/);
});

test("a struct can get its body after written code has named it", () => {
  const { module, stream, finish } = open();
  const [late, never] = [namedStruct("Late"), namedStruct("Never")];
  stream.write(module.define("first", { params: [late, never] }, () => undefined));
  late.setBody([namedStruct("Inner", [i64]), i32]);
  stream.write(module.define("second", {}, (b) => b.alloca(late)));
  expect(String(finish())).toContain("%Late = type { %Inner, i32 }");
});

test("unnamed globals stay unnamed, in whatever order they are used", () => {
  const { module, stream, finish } = open();
  const globals = [1, 2, 3].map((initializer) => module.variable("", i32, { initializer, linkage: "private" }));
  const helper = module.define("", { linkage: "private" }, () => undefined);
  const main = module.define("main", { returns: i32 }, (b) => {
    b.call(helper);
    b.ret(b.sub(b.load(i32, globals[2]), b.load(i32, globals[0])));
  });
  stream.write(main);
  const loads = finish().getFunction("main").instructions.slice(1, 3);
  expect(loads.map((load) => load.operand(0).initializer.signed)).toEqual([3n, 1n]);
  expect(globals.map(({ name }) => name)).toEqual(["", "", ""]);
});

const twoBlocks = (b) => {
  for (const block of [b.addBlock("same"), b.addBlock("same")]) {
    b.br(block);
    b.positionAtEnd(block);
  }
};

test("a block's address keeps its label after the function is written", () => {
  const { module, stream, finish } = open();
  const fn = module.define("f", {}, twoBlocks);
  const last = fn.blocks[2];
  module.variable("address", ptr, { initializer: blockAddress(last) });
  stream.write(fn);
  expect(String(finish())).toContain("blockaddress(@f, %same.1)");
});

test("a block cannot lose the label by which its address was written", () => {
  const { module, stream } = open();
  const fn = module.define("f", {}, twoBlocks);
  stream.write(module.define("g", { returns: ptr }, (b) => b.ret(blockAddress(fn.blocks[2]))));
  fn.blocks[1].name = "other";
  expect(() => stream.write(fn)).toThrow("the address of block %same.1 of @f");
});

test("a sink may read the module, but not write to its own stream", () => {
  const module = new Module("m");
  const [first, second] = ["first", "second"].map((name) =>
    module.define(name, SIGNATURE, (b, x) => b.ret(Array.from({ length: 2000 }).reduce((sum) => b.add(sum, 1), x))),
  );
  let inSink = () => verify(module);
  const stream = new ModuleStream(module, () => inSink());
  stream.write(first);
  inSink = () => stream.end();
  expect(() => stream.write(second)).toThrow("from inside its own sink");
  expect(() => stream.end()).toThrow("its text is incomplete");
});

test("a second stream refuses a module whose bodies the first has taken", () => {
  expect(open(afterMain().module).finish).toThrow("Another stream has taken the body of @main");
});

test("another version of LLVM is refused by name", () => {
  expect(() => open(undefined, { llvm: 16 })).toThrow(UnsupportedError);
  expect(() => open(undefined, { llvm: 16 })).toThrow("cannot write for LLVM 16");
  expect(open(undefined, { llvm: 22 }).finish().functions).toEqual([]);
});

test("a function that is still being built is refused", () => {
  const { module, stream } = open();
  expect(() => module.define("f", {}, (b) => stream.write(b.function))).toThrow("a block has no terminator");
});

test("a function that needs a later LLVM is refused", () => {
  const { module, stream } = open();
  const fn = module.define("f", { attributes: { function: { noipa: true } } }, () => undefined);
  expect(() => stream.write(fn)).toThrow("@f uses a feature that came after LLVM 22");
});
