// Checks the versions in the vocabulary tables against each LLVM.

import { readFileSync } from "node:fs";
import { parseModule, UnsupportedError } from "irsmith";
import { describe, expect, test } from "vitest";
import { attributeNames, findAttribute } from "../../../src/ir/attribute-table.ts";
import { callingConventionName } from "../../../src/ir/calling-conventions.ts";
import { vectorType } from "../../../src/ir/compound-types.ts";
import { findIntrinsic, intrinsicNames, resolveIntrinsic } from "../../../src/ir/intrinsics/index.ts";
import { instantiate } from "../../../src/ir/intrinsics/signature.ts";
import * as t from "../../../src/ir/types.ts";
import { tryTool } from "../../support/tools.ts";
import { OLDER_LLVMS, quietly } from "../../support/versions.ts";

const lanes = (element) => vectorType(element, 840);
const SAMPLES = {
  I: t.i32,
  J: t.i64,
  F: t.double,
  G: t.float,
  V: lanes(t.i16),
  W: lanes(t.i8),
  X: lanes(t.half),
  P: t.ptr,
  Q: t.ptr,
  T: t.ptr,
  U: t.i64,
};

function callOf(name, number) {
  const { params, returns } = findIntrinsic(`llvm.${name}`);
  const typeOf = (pattern) => instantiate(pattern, new Map(Object.entries(SAMPLES))) ?? lanes(t.ptr);
  const { name: callee, type } = resolveIntrinsic(name, params.map(typeOf), typeOf(returns));
  const zeros = { metadata: "!{}", token: "none" };
  const args = type.params.map((param) => `${param} ${zeros[param.kind] ?? "zeroinitializer"}`);
  return `define void @f${number}() {\ncall ${type} @${callee}(${args})\nret void\n}\n`;
}

/** The pieces that are not refused, as one module. */
function printAccepted(pieces, llvm) {
  const accepted = pieces.filter((piece) => {
    try {
      return parseModule(piece).toString({ llvm });
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      expect(error.message).toMatch(/needs LLVM \d+ or later \(in function @f\d+/);
      return false;
    }
  });
  expect(accepted.length).toBeGreaterThan(pieces.length * 0.6);
  return parseModule(accepted.join("")).toString({ llvm });
}

describe.each(OLDER_LLVMS)("LLVM %i", (llvm) => {
  const reprint = (text) => quietly("opt", llvm, ["-S", "-disable-verify"], text).stdout;

  test("knows each intrinsic that is not refused, by that name and signature", () => {
    const names = intrinsicNames().filter((name) => !/^dbg\.|extract\.last\.active/.test(name));
    const text = printAccepted(names.map(callOf), llvm);
    const { stderr } = tryTool(`llvm-as-${llvm}`, [], { input: text });
    expect(stderr.match(/^(Intrinsic (has incorrect|name not|was not)|Callsite was not).*\nptr @.*/gm)).toBeNull();
    // LLVM gives attributes to the intrinsics that it knows, apart from those few that have none.
    const bare = reprint(text.replace(/^(declare .*) #\d+$/gm, "$1")).match(/^declare .*@llvm\..*\)$/gm);
    const mayBeBare = /coro\.(await|destroy|resume)|deoptimize|statepoint|guard|patchpoint|objc/;
    expect(bare.filter((line) => !mayBeBare.test(line))).toEqual([]);
  });

  test("reads each attribute and calling convention that is not refused", () => {
    const flags = attributeNames()
      .map(findAttribute)
      .filter(({ form }) => form === "flag");
    const pieces = flags.map(
      ({ name, on }, number) => `declare void @f${number}${on.function ? `() ${name}` : `(ptr ${name})`}\n`,
    );
    for (let code = 0; code < 128; code++)
      pieces.push(`declare ${callingConventionName(code)} void @f${1000 + code}()\n`);
    quietly("llvm-as", llvm, ["-disable-verify"], printAccepted(pieces, llvm));
  });

  test("reads every kind of debug node", () => {
    const module = parseModule(readFileSync(new URL("../../fixtures/text/debug-info.ll", import.meta.url)));
    expect(
      quietly("llvm-dis", llvm, [], quietly("llvm-as", llvm, [], module.toString({ llvm })).bytes).stdout,
    ).toContain("DICompileUnit");
  });
});
