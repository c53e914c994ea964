// A build reuses a unit's object if its fingerprint is unchanged, so a fingerprint has to change whenever the text does.
import { createHash } from "node:crypto";
import { IrsmithError, type Module, parseModule } from "irsmith";
import { expect, test } from "vitest";
import { splitModule } from "../../src/link/split/split.ts";
import { textFixtures } from "../support/text-fixtures.ts";
import { mutationsOf } from "../support/text-mutations.ts";

function hashOf(write) {
  const hash = createHash("sha1");
  write((bytes) => hash.update(bytes));
  return hash.digest("hex");
}

/** A module with a compile unit, or whose metadata names a local symbol of a comdat, would have no fingerprints. */
function unitsOf(module: Module, forInlining = false) {
  module.namedMetadata.delete("llvm.dbg.cu");
  for (const global of module.globals) if (global.isLocal) global.metadataUsers = null;
  return splitModule(module, { unitSize: 1, forInlining }).filter(({ summary }) => summary);
}

const fingerprintsOf = (module: Module) => unitsOf(module).map(({ summary }) => hashOf(summary.fingerprint));

const PROGRAM = `
  %pair = type { i32, i64 }
  @count = internal global i32 0
  @.str = private constant [3 x i8] c"ab\\00"
  declare i32 @puts(ptr)
  define internal i32 @first(i32 %x) { store i32 %x, ptr @count
    ret i32 1 }
  define i32 @second(ptr byval(%pair) %p) { %n = call i32 @puts(ptr @.str)
    ret i32 %n }
  define i32 @main() { %n = call i32 @first(i32 7)
    ret i32 %n }`;

test("an edit changes only the fingerprint of its own unit", () => {
  const before = fingerprintsOf(parseModule(PROGRAM));
  const changesAfter = (from: string, to: string) =>
    fingerprintsOf(parseModule(PROGRAM.replaceAll(from, to))).filter((each) => !before.includes(each)).length;
  expect(before.length).toBeGreaterThan(2);
  expect(changesAfter("@.str", "@.str.9")).toBe(0);
  expect(changesAfter("i32 7", "i32 8")).toBe(1);
  expect(changesAfter("ab", "ba")).toBe(1);
  expect(changesAfter("i32, i64", "i32, i32")).toBe(1);
});

test.each(textFixtures)("$name has no object of a class that fingerprints do not know", ({ text }) => {
  const module = parseModule(text);
  expect(fingerprintsOf(module)).toEqual(fingerprintsOf(module));
});

test.each(textFixtures)("among mutations of $name, units with one fingerprint have one text", ({ text }) => {
  const texts = new Map<string, string>();
  for (const [index, mutant] of [text, ...mutationsOf(text, 1, 600)].entries()) {
    let module: Module;
    try {
      module = parseModule(mutant);
    } catch (error) {
      if (error instanceof IrsmithError) continue;
      throw error;
    }
    for (const unit of unitsOf(module, index % 2 === 1)) {
      const [fingerprint, printed] = [hashOf(unit.summary.fingerprint), hashOf((sink) => unit.print(sink, 22))];
      expect(texts.get(fingerprint) ?? printed, mutant).toBe(printed);
      texts.set(fingerprint, printed);
    }
  }
  expect(texts.size).toBeGreaterThan(20);
});

/** The fields that no text depends on, or that follow from others. */
const UNPRINTED = {
  Type: "id mentionsNamedStruct alignedBy alignment derived markers constants small lastSite",
  FloatType: "kind bits parts",
  ArrayType: "parts length",
  VectorType: "parts",
  SpecialType: "parts",
  IntegerType: "parts",
  PointerType: "parts",
  FunctionType: "kind returns params",
  TargetType: "parts",
  Global: "metadataUsers isStreamed",
  IRFunction: "lastBlock localUses hasBlockAddresses mayHaveRecentCode mayComputeFloats lacksTargetDefaults",
  Block: "type function previous last",
  Instruction: "block previous",
  Variant: "isRecent mayBeRecent",
  MetadataNode: "slot",
  MetadataValue: "type",
  AttributeSet: "isRecent",
};

function isUnprinted(object: object, field: string): boolean {
  const { name } = object.constructor;
  const rows = [name, name.endsWith("Type") && "Type", "linkage" in object && "Global"];
  return rows.some((row) => UNPRINTED[row]?.split(" ").includes(field));
}

/** Every instance of a class that the globals lead to, apart from the module. */
function objectsOf(module: Module): object[] {
  const reached = new Set<object>(module.globals);
  for (const object of reached) {
    for (const [field, value] of Object.entries(object)) {
      const leadsOn = typeof value === "object" && value !== null && value !== module && !(value instanceof Uint8Array);
      if (leadsOn && field !== "schema" && !isUnprinted(object, field)) reached.add(value);
    }
  }
  return [...reached].filter((object) => object.constructor !== Array && object.constructor !== Object);
}

test("a fingerprint reads every field of the IR that is not known to be unprinted", () => {
  const [present, read] = [new Set<string>(), new Set<string>()];
  for (const { text } of textFixtures) {
    const module = parseModule(text);
    const units = unitsOf(module);
    const restorers = objectsOf(module).flatMap((object) =>
      Object.keys(object).map((field) => {
        const name = `${object.constructor.name}.${field}`;
        let value = object[field];
        if (!isUnprinted(object, field)) present.add(name);
        const get = () => read.add(name) && value;
        const set = (next) => {
          value = next;
        };
        Object.defineProperty(object, field, { get, set });
        return () => Object.defineProperty(object, field, { value, writable: true });
      }),
    );
    try {
      for (const { summary } of units) summary.fingerprint(() => {});
    } finally {
      for (const restore of restorers) restore();
    }
  }
  expect(present.size).toBeGreaterThan(150);
  expect([...present].filter((name) => !read.has(name))).toEqual([]);
});
