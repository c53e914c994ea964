// The other tests run the source. Node gets a build that loads its parts on first call, and bundlers another.
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { tool } from "./support/tools.ts";

const SCRIPT = `
import { createRequire } from "node:module";
import * as irsmith from "irsmith";
import { importC } from "irsmith/c";
import { foldTrampolines } from "irsmith/passes";
import * as run from "irsmith/run";

const { Module, i32, parseModule } = irsmith;
const countParts = () => Object.keys(createRequire(import.meta.url).cache).length;
const partsAtFirst = countParts();
const module = new Module("one", { target: irsmith.getTarget("x86_64-linux-gnu", { features: ["+avx2"] }) });
importC(module, "int abs(int);");
const twice = module.define("twice", { returns: i32, params: [i32] }, (b, x) => b.ret(b.intrinsic("smax", [x, x])));
irsmith.link(module, parseModule("define void @other() {\\n  ret void\\n}"));
foldTrampolines(module);
let fault;
try {
  irsmith.assertValid(parseModule("define i32 @f() {\\n  %a = add i32 %a, 1\\n  ret i32 %a\\n}"));
} catch (error) {
  fault = error instanceof irsmith.VerifyError && error.diagnostics[0].message;
}
const results = {
  names: [irsmith, run].map(Object.keys),
  className: twice.entry.first.constructor.name,
  text: parseModule(irsmith.writeBitcode(module)).toString({ llvm: 16 }),
  references: irsmith.findReferences(module, "twice").length,
  dot: irsmith.controlFlowDot(twice),
  fault,
};
console.log(JSON.stringify({ entry: import.meta.resolve("irsmith"), partsAtFirst, parts: countParts(), results }));
`;

function runWith(...flags) {
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  return JSON.parse(tool(process.execPath, [...flags, "--input-type=module"], { input: SCRIPT, cwd }).stdout);
}

test("Node's build loads no part until it is called, and does what the portable build does", () => {
  const [node, portable] = [runWith(), runWith("--conditions=module")];
  expect(portable).toMatchObject({ entry: expect.stringMatching(/dist\/index\.js$/), parts: 0 });
  expect(portable.results).toMatchObject({
    className: expect.stringMatching(/Instruction$/),
    text: expect.stringContaining("@llvm.smax.i32"),
    references: 1,
    fault: expect.stringContaining("uses its own result"),
  });
  expect(node.results).toEqual(portable.results);
  expect(node.partsAtFirst).toBe(0);
  // Before 20.19, Node takes the portable build too.
  expect(node.parts > 0).toBe(process.features.require_module === true);
});
