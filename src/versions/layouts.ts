// Layout strings across versions. LLVM upgrades one that an older version wrote, and its back ends go by their own
// layout, so a module that kept the old string would report offsets that the running program does not have.
import { lazy } from "../support/lazy.ts";

/** Each edit is made where the triple matches, unless the layout matches `has`. */
type Upgrade = readonly [triple: RegExp, has: RegExp, find: RegExp, replacement: string];

const X86 = /^(x86_64|amd64|i[3-9]86)/;
const AARCH64 = /^(aarch64|arm64)/;
const AMDGCN = /^amdgcn/;
const END = /$/;
const MIXED_POINTERS = "-p270:32:32-p271:32:32-p272:64:64";

const upgrades = lazy((): readonly Upgrade[] => [
  [/^(spir(64)?-|spir(64)?$|spirv(32|64)|amdgcn|r600)/, /(^|-)G/, END, "-G1"],
  [/^(loongarch64|riscv64)/, /-n32:64-/, /-n64-/, "-n32:64-"],
  [AMDGCN, /(^|-)ni/, END, "-ni:7:8:9"],
  [AMDGCN, /ni:7:8:9/, /ni:7(:8)?(?=-G1$|$)/, "ni:7:8:9"],
  [AMDGCN, /(^|-)p7/, END, "-p7:160:256:256:32"],
  [AMDGCN, /(^|-)p8/, END, "-p8:128:128:128:48"],
  [AMDGCN, /-p8:128:128:/, /-p8:128:128-/, "-p8:128:128:128:48-"],
  [AMDGCN, /(^|-)p9/, END, "-p9:192:256:256:32"],
  [/^(amdgcn|r600)/, /m:e/, /^/, "m:e-"],
  [AARCH64, /-Fn32/, END, "-Fn32"],
  [AARCH64, /-p270:/, /^[Ee]-m:[a-z](-p:32:32)?(?=-)/, `$&${MIXED_POINTERS}`],
  [X86, /-p270:/, /^e-m:[a-z](-p:32:32)?(?=-)/, `$&${MIXED_POINTERS}`],
  [/^(sparc|powerpc64|ppc64|wasm)/, /-i128:128/, /-i64:64/, "$&-i128:128"],
  // The o32 ABI, which has its own mangling, kept the old alignment.
  [/^mips(64|isa64|n32)/, /-i128:128|m:m/, /-i64:64/, "$&-i128:128"],
  [/^(powerpc|ppc).*-aix/, /f64:32:64/, /-S128|$/, "-f64:32:64$&"],
  // Intel's MCU aligns nothing to more than four bytes.
  [/^(x86_64|amd64|i[3-9]86)(?!.*elfiamcu)/, /-i128:128/, /^e(-[mpi][^-]*)*(?=(-[^mpi][^-]*)*$)/, "$&-i128:128"],
  [/^i[3-9]86.*-(windows|win32)(-msvc.*)?$/, /-f80:128-/, /-f80:32-/, "-f80:128-"],
]);

/** A layout string as the default version of LLVM has it, whichever version wrote it. */
export function upgradeDataLayout(triple: string, layout: string): string {
  if (layout === "") return layout;
  let upgraded = withoutLaterEntries(triple, layout);
  for (const [targets, has, find, replacement] of upgrades()) {
    if (targets.test(triple) && !has.test(upgraded)) upgraded = upgraded.replace(find, replacement);
  }
  return upgraded;
}

/** What versions after the default one have added to layouts: how such a layout starts, without it and with it. */
const LATER_STARTS: readonly { triple: RegExp; since: number; before: string; after: string }[] = [
  { triple: /^(s390x|systemz)/, since: 23, before: "E-m:", after: "E-S64-m:" },
];

function withoutLaterEntries(triple: string, layout: string): string {
  const row = LATER_STARTS.find((each) => each.triple.test(triple) && layout.startsWith(each.after));
  return row === undefined ? layout : layout.replace(row.after, row.before);
}

/** The layout that a later version has for a triple, given that of the default version. */
export function laterDataLayout(triple: string, layout: string, llvm: number): string {
  const row = LATER_STARTS.find((each) => each.triple.test(triple) && each.since <= llvm);
  return row !== undefined && layout.startsWith(row.before) ? layout.replace(row.before, row.after) : layout;
}

/** The syntax that layouts have gained. `older` is what an entry becomes, where an older form means the same. */
const NEWER_SYNTAX: readonly { entry: RegExp; since: number; older?: string }[] = [
  { entry: /^(p[a-z]*\d*)\(.*\)/, since: 22, older: "$1" },
  { entry: /^(p[ue]*)z/, since: 23, older: "$1" },
  { entry: /^p[ue]*o/, since: 23 },
  { entry: /^ve$/, since: 23 },
];

/** A layout string in the syntax of a version. `refuse` hears of an entry that the version cannot express. */
export function inSyntaxOf(layout: string, llvm: number, refuse: (since: number, entry: string) => void): string {
  const entries = layout.split("-").map((written) => {
    let result = written;
    for (const { entry, since, older } of NEWER_SYNTAX) {
      if (since <= llvm || !entry.test(result)) continue;
      if (older === undefined) refuse(since, written);
      result = result.replace(entry, older ?? "");
    }
    return result;
  });
  return entries.join("-");
}
