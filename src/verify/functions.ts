// A function's signature, convention and attachments.

import { isIntrinsic } from "../analysis/calls.ts";
import type { IRFunction } from "../ir/function.ts";
import { findIntrinsic } from "../ir/intrinsics/index.ts";
import { type MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { i1 } from "../ir/types.ts";
import { isTargetIntrinsicName } from "../versions/upgrade/intrinsics.ts";
import { checkAttributes } from "./attributes.ts";
import type { BodyChecker } from "./body.ts";
import { isForIntrinsics } from "./calls.ts";
import type { Checker } from "./checker.ts";
import { checkSubprogram } from "./debug-info.ts";
import { checkGlobalValue } from "./globals.ts";
import { integerIn } from "./queries/metadata.ts";
import type { Violation } from "./violation.ts";

const FIXED_ARITY = /^(fastcc|coldcc|intel_ocl_bicc|ptx_kernel|ptx_device|amdgpu_gfx_whole_wave)$/;
const RETURNS_VOID = /^(spir_kernel|amdgpu_(kernel|cs_chain|cs_chain_preserve))$/;
const SHADER = /^amdgpu_(vs|hs|gs|ps|cs)$/;
const ONE_ONLY = ["dbg", "prof", "kcfi_type"];
const CALL_ATTRIBUTES = ["builtin", "aarch64_zt0_undef"];

export function checkFunction(checker: Checker, subject: IRFunction, bodies: BodyChecker): void {
  const { attributes, functionType, name } = subject;
  checkGlobalValue(checker, subject);
  if (subject.callingConvention !== "ccc") checker.error(subject, conventionViolation(checker, subject));

  if (!isIntrinsic(subject)) {
    const special = functionType.parts.find(isForIntrinsics);
    checker.error(subject, special && `only an intrinsic can take or return ${special}`);
  } else if (!subject.isDeclaration)
    checker.error(subject, "a function whose name starts with llvm. cannot be defined");
  // LLVM gives its own attributes to the intrinsics that it knows, whatever their declarations say.
  if (!attributes.isEmpty && !(isIntrinsic(subject) && (findIntrinsic(name) || isTargetIntrinsicName(name)))) {
    checkAttributes(checker, subject, attributes, functionType);
    checker.error(subject, declaredAttributeViolation(subject));
  }
  if (subject.attachments.length > 0) checkAttachments(checker, subject);
  if (subject.isDeclaration) {
    checker.error(subject, subject.personality !== undefined && "a declaration cannot have a personality");
  } else if (!subject.released) bodies.check(subject);
  if (name.startsWith("llvm.experimental.gc.get.pointer.base")) {
    checker.error(
      subject,
      functionType.returns !== functionType.params[0] && "its operand and result must have one type",
    );
  }
}

function declaredAttributeViolation({ attributes, functionType }: IRFunction): Violation {
  const has = (name: string): boolean => attributes.params.some((set) => set.has(name));
  const misplaced = has("elementtype") ? "elementtype" : CALL_ATTRIBUTES.find((name) => attributes.function.has(name));
  if (misplaced !== undefined) return `${misplaced} is allowed only on a call`;
  return has("sret") && functionType.returns.kind !== "void" && "a function with an sret parameter must return void";
}

function conventionViolation(checker: Checker, { callingConvention, functionType, attributes }: IRFunction): Violation {
  const needs = (what: string): string => `a function with the convention ${callingConvention} ${what}`;
  const { params, returns, variadic } = functionType;
  if (callingConvention === "x86_intrcc") {
    return params.length > 0 && !attributes.param(0).has("byval") && needs("needs byval on its first parameter");
  }
  const returnsVoid = RETURNS_VOID.test(callingConvention);
  const runsOnGpu = returnsVoid || SHADER.test(callingConvention);
  if (variadic && (runsOnGpu || FIXED_ARITY.test(callingConvention))) return needs("cannot be variadic");
  if (returnsVoid && returns.kind !== "void") return needs("must return void");
  if (callingConvention === "amdgpu_gfx_whole_wave") {
    return (params[0] !== i1 || attributes.param(0).has("inreg")) && needs("must first take an i1 that is not inreg");
  }
  if (!runsOnGpu) return undefined;
  for (const [index, param] of params.entries()) {
    const isOnStack =
      param.kind === "pointer" && param.addressSpace === checker.module.workingLayout.allocaAddressSpace;
    const inMemory = ["byval", "preallocated", "inalloca", ...(isOnStack ? ["byref"] : [])];
    const refused = ["sret", ...(callingConvention === "spir_kernel" ? [] : inMemory)];
    const found = refused.find((name) => attributes.param(index).has(name));
    if (found !== undefined) return needs(`cannot have ${found} on a parameter`);
  }
  return undefined;
}

function entryCountViolation({ fields }: MetadataNode): Violation {
  const [kind, count] = fields;
  if (kind === "unknown" && fields.length === 2 && typeof count === "string" && count !== "") return undefined;
  const isCount = kind === "function_entry_count" || kind === "synthetic_function_entry_count";
  const isValid = isCount && count instanceof ValueMetadata;
  return !isValid && `a function's !prof must be like !{!"function_entry_count", i64 N}`;
}

function checkAttachments(checker: Checker, subject: IRFunction): void {
  const { attachments, isDeclaration } = subject;
  for (let index = 0; index < attachments.length; index++) {
    const { kind, node } = attachments[index];
    const isRepeated =
      ONE_ONLY.includes(kind) && !isDeclaration && attachments.findIndex((it) => it.kind === kind) < index;
    if (kind === "dbg") {
      checker.warn(subject, isRepeated && "a function can have only one !dbg");
      checkSubprogram(checker, subject, node);
    } else checker.roots.attached.push(node);
    if (kind === "prof") {
      checker.error(subject, subject.isDeclaration ? "a declaration cannot have !prof" : entryCountViolation(node));
    } else if (kind === "kcfi_type") {
      checker.error(
        subject,
        !(node.fields.length === 1 && integerIn(node.fields[0], 32)) && "!kcfi_type takes one i32",
      );
    }
    checker.error(subject, isRepeated && kind !== "dbg" && `a function can have only one !${kind}`);
  }
}

/** The overloads of llvm.experimental.deoptimize all become one function. */
export function checkDeoptimizers(checker: Checker): void {
  const overloads = checker.module.functions.filter(({ name }) => name.startsWith("llvm.experimental.deoptimize."));
  const odd = overloads.find(({ callingConvention }) => callingConvention !== overloads[0].callingConvention);
  checker.error(odd, odd && "all overloads of llvm.experimental.deoptimize need one calling convention");
}
