// The attributes of a function or a call as a whole.

import { ALLOCATION_KINDS, NO_ALLOCSIZE_COUNT, type PackedValue, unpackPair } from "../ir/attribute-codecs.ts";
import { findAttribute } from "../ir/attribute-table.ts";
import type { Attribute, AttributeSet } from "../ir/attributes.ts";
import type { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import { lazy } from "../support/lazy.ts";
import type { Checker } from "./checker.ts";
import { isPowerOfTwo } from "./queries/constants.ts";
import type { Violation } from "./violation.ts";

const matrixStates = (register: string): string[] => [
  ...["new", "in", "out", "inout", "preserves"].map((state) => `aarch64_${state}_${register}`),
  "aarch64_za_state_agnostic",
];

/** A function may have at most one attribute of each row. */
const EXCLUSIVE = [
  ["noinline", "alwaysinline"],
  ["optnone", "optdebug", "optsize"],
  ["optnone", "optdebug", "minsize"],
  ["sanitize_realtime", "sanitize_realtime_blocking"],
  ["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
  matrixStates("za"),
  matrixStates("zt0"),
];

const NEEDS = new Map([
  ["optnone", "noinline"],
  ["sign-return-address-key", "sign-return-address"],
]);

const DENORMAL_MODE = "(ieee|preserve-sign|positive-zero|dynamic)?";

/** The string attributes whose values LLVM checks: their keys, what they take, and a pattern for that. */
const stringRows = (): readonly (readonly [keys: string, wanted: string, pattern: RegExp])[] => [
  [
    `allow_direct_access_in_hot_patch_function less-precise-fpmad loader-replaceable marked_for_windows_hot_patching
    no-infs-fp-math no-inline-line-tables no-jump-tables no-nans-fp-math no-signed-zeros-fp-math
    profile-sample-accurate use-sample-profile`,
    '"true" or "false"',
    /^(true|false|)$/,
  ],
  ["patchable-function-prefix patchable-function-entry warn-stack-size", "an unsigned 32-bit integer", /^0*\d{1,10}$/],
  ["patchable-function-entry-section alloc-variant-zeroed", "a name", /./s],
  ["branch-target-enforcement branch-protection-pauth-lr guarded-control-stack", "no value", /^(true|false|)$/],
  [
    "frame-pointer",
    "all, non-leaf, non-leaf-no-reserve, reserved or none",
    /^(all|non-leaf|non-leaf-no-reserve|reserved|none)$/,
  ],
  ["sign-return-address", "none, all or non-leaf", /^(none|all|non-leaf)$/],
  ["sign-return-address-key", "a_key or b_key", /^[ab]_key$/],
  [
    "denormal-fp-math denormal-fp-math-f32",
    "one or two of ieee, preserve-sign, positive-zero and dynamic",
    new RegExp(`^${DENORMAL_MODE}(,${DENORMAL_MODE})?$`),
  ],
  ["target-features", "features that each start with + or -", /^([+-][^,]*(,[+-][^,]*)*)?$/],
  ["vector-function-abi-variant", "names that start with _ZGV", /^_ZGV/],
  ["modular-format", "five or more arguments, of which the third is a number", /^[^,]*,[^,]*,\d+,[^,]*,/],
];

const stringRules = lazy(() => new Map(stringRows().flatMap((row) => row[0].split(/\s+/).map((name) => [name, row]))));

function stringViolation(key: string, value: string): Violation {
  const rule = stringRules().get(key);
  if (rule === undefined) return undefined;
  const [, wanted, pattern] = rule;
  const overflows = wanted.includes("32-bit") && Number(value) >= 2 ** 32;
  return (overflows || !pattern.test(value)) && `"${key}" takes ${wanted}, not ${JSON.stringify(value)}`;
}

/** Whether it is a string attribute such as `"noinline"`, which means nothing to LLVM. */
function mimicsKeyword({ name, info }: Attribute): boolean {
  return info === undefined && findAttribute(name) !== undefined;
}

/** Names the first two attributes of a set that are in one of the rows. */
export function conflictViolation(set: AttributeSet, rows: readonly (readonly string[])[]): Violation {
  for (const row of rows) {
    let first: string | undefined;
    for (const attribute of set.entries) {
      const { name } = attribute;
      if (!row.includes(name) || mimicsKeyword(attribute)) continue;
      if (first !== undefined) return `${first} and ${name} cannot be used together`;
      first = name;
    }
  }
  return undefined;
}

function allocationKindViolation(kind: number): Violation {
  const { alloc, realloc, free, uninitialized, zeroed } = ALLOCATION_KINDS;
  if (!isPowerOfTwo(kind & (alloc | realloc | free))) return "allockind needs exactly one of alloc, realloc and free";
  if ((kind & free) !== 0 && kind !== free) return 'allockind("free") takes nothing else';
  return (kind & zeroed) !== 0 && (kind & uninitialized) !== 0 && "allockind cannot be both zeroed and uninitialized";
}

function attributeViolation(attribute: Attribute, set: AttributeSet): Violation {
  if (mimicsKeyword(attribute)) return undefined;
  const { name, info, value } = attribute;
  const needed = NEEDS.get(name);
  if (needed !== undefined && !set.has(needed)) return `${name} needs ${needed} beside it`;
  if (info === undefined) return stringViolation(name, value as string);
  if (!info.on.function) {
    const hint = ["readnone", "readonly", "writeonly"].includes(name) ? "; use memory(...)" : "";
    return `${name} is not allowed on a function${hint}`;
  }
  if (name === "allockind") return allocationKindViolation(Number(value));
  if (name !== "vscale_range") return undefined;
  const [least, most] = unpackPair(value as PackedValue);
  const isValid = isPowerOfTwo(least) && (most === 0 || (isPowerOfTwo(most) && least <= most));
  return !isValid && "vscale_range takes powers of two, the minimum first; 0 as the second means no limit";
}

function zeroedVariantViolation(checker: Checker, subject: IRFunction | Instruction): Violation {
  const set = subject.attributes.function;
  const name = set.get("alloc-variant-zeroed");
  const variant = typeof name === "string" ? checker.module.getFunction(name) : undefined;
  if (variant === undefined) return undefined;
  const theirs = variant.attributes.function;
  const isAlike = !set.has("alloc-family") || set.get("alloc-family") === theirs.get("alloc-family");
  const zeroes = (Number(theirs.get("allockind") ?? 0) & ALLOCATION_KINDS.zeroed) !== 0;
  const fits = isAlike && zeroes && variant.functionType === subject.functionType;
  return !fits && '"alloc-variant-zeroed" must name a function of the same type and family, with allockind("zeroed")';
}

export function checkFunctionAttributes(checker: Checker, subject: IRFunction | Instruction): void {
  const set = subject.attributes.function;
  if (!checker.seenAttributes.has(set)) {
    const violations = [
      ...set.entries.map((attribute) => attributeViolation(attribute, set)),
      conflictViolation(set, EXCLUSIVE),
    ];
    for (const violation of violations) checker.error(subject, violation);
    if (!violations.some(Boolean)) checker.seenAttributes.add(set);
  }

  // These depend on the signature too.
  const allocsize = set.get("allocsize") as PackedValue | undefined;
  for (const index of allocsize === undefined ? [] : unpackPair(allocsize)) {
    if (index === NO_ALLOCSIZE_COUNT || subject.functionType.params[index]?.kind === "integer") continue;
    checker.error(subject, `allocsize names parameter ${index} (counting from 0), which must be an integer`);
  }
  checker.error(subject, zeroedVariantViolation(checker, subject));
}
