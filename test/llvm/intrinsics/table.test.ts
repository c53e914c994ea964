import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { arrayType, namedStruct, structType, targetType, vectorType } from "../../../src/ir/compound-types.ts";
import { findIntrinsic, intrinsicNames, mangleType, resolveIntrinsic } from "../../../src/ir/intrinsics/index.ts";
import { instantiate } from "../../../src/ir/intrinsics/signature.ts";
import { addedIn } from "../../../src/ir/intrinsics/tables/history.ts";
import * as t from "../../../src/ir/types.ts";
import { DEFAULT_LLVM } from "../../../src/ir/versions.ts";
import { canonical } from "../../support/tools.ts";

// 840 lanes can be split in any number of parts up to 8.
const SAMPLES = {
  I: t.i32,
  J: t.i64,
  F: vectorType(t.float, 4),
  G: t.double,
  V: vectorType(t.i16, 840),
  W: vectorType(t.i8, 2, { scalable: true }),
  X: vectorType(t.half, 3),
  P: t.pointerType(1),
  Q: t.pointerType(2),
  T: t.fp128,
  U: t.i128,
};

const defaultNames = intrinsicNames().filter((name) => (addedIn(name, t.i32) ?? 0) <= DEFAULT_LLVM);

function sample(name) {
  const { params, returns } = findIntrinsic(`llvm.${name}`);
  const overloads = new Map(Object.entries(SAMPLES));
  if (name === "experimental.gc.get.pointer.base") overloads.set("Q", SAMPLES.P);
  const typeOf = (pattern) => instantiate(pattern, overloads) ?? vectorType(t.ptr, 840);
  return resolveIntrinsic(name, params.map(typeOf), typeOf(returns));
}

function spell(record) {
  return Object.entries(record)
    .map(([name, value]) => (value === true ? name : `${name}(${value})`))
    .join(" ");
}

function declaration(name, { type, attributes }, withAttributes) {
  const on = (record) => (withAttributes ? spell(record) : "");
  const params = type.params.map((param, index) => `${param} ${on(attributes.params[index])}`);
  if (type.variadic) params.push("...");
  return `declare ${on(attributes.result)} ${type.returns} @"${name}"(${params.join(", ")}) ${on(attributes.function)}`;
}

/** Each declaration of LLVM's text, with its attribute group written out. */
function declarations(text) {
  const groups = new Map(Array.from(text.matchAll(/^attributes (#\d+) = (.*)$/gm), (match) => [match[1], match[2]]));
  return text.match(/^declare .*/gm).map((line) => line.replace(/#\d+$/, (group) => groups.get(group)));
}

test("the tables hold exactly the target-independent intrinsics of LLVM's headers", () => {
  const header = readFileSync(`/usr/include/llvm-${DEFAULT_LLVM}/llvm/IR/IntrinsicEnums.inc`, "utf8");
  const names = Array.from(header.matchAll(/\/\/ llvm\.(\S+)/gm), (match) => match[1]);
  expect(defaultNames.toSorted()).toEqual(names.sort());
});

test("every row has the signature, suffixes and attributes that LLVM gives it", () => {
  // LLVM drops the declarations of llvm.dbg.*, whose calls it turns into debug records. Without its suffix, it
  // takes extract.last.active for the old name of vector.extract.
  const names = defaultNames.filter((name) => !/^dbg\.|extract\.last\.active/.test(name));
  // When the signature is right, LLVM completes a bare name and adds the attributes.
  const bare = names.map((name) => declaration(`llvm.${name}`, sample(name), false));
  const theirs = declarations(canonical(bare.join("\n"))).map((line) => line.replace(/ range\(i32 -1, 2\)/, ""));
  // Under another prefix LLVM keeps what it is given.
  const full = names.map(sample).map((intrinsic) => declaration(`llvm.our.${intrinsic.name}`, intrinsic, true));
  const ours = declarations(canonical(full.join("\n"))).map((line) => line.replace("llvm.our.", ""));
  expect(ours.sort()).toEqual(theirs.sort());
});

test("types are mangled as LLVM mangles them", () => {
  const named = namedStruct("pair", [t.i8]);
  const types = [
    ...Object.values(t.floatTypes),
    t.intType(7),
    arrayType(t.pointerType(3), 2),
    structType([t.i1, structType([]), named]),
    targetType("spirv.Image", [t.float], [1, 0]),
    t.x86_amx,
  ];
  const text = types.map((type, index) => `declare ${type} @llvm.ssa.copy.x${index}(${type})`).join("\n");
  const names = canonical(`%pair = type { i8 }\n${text}`).match(/llvm\.ssa\.copy\.[^(]+/g);
  expect(types.map((type) => `llvm.ssa.copy.${mangleType(type)}`).sort()).toEqual(names.sort());
});
