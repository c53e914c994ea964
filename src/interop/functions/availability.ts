// Apple's headers say in which version of the system each function appeared, and in which it went away.
import type { CDeclaration } from "../../c/header.ts";
import { SourceError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";

/** Below zero if the deployment target is older than `version`. */
function compareWith(version: string, target: Target): number {
  const parts = version.split(".").map(Number);
  // macOS 11 was first announced as 10.16.
  const wanted = target.platform.availabilityName === "macos" && parts[0] === 10 && parts[1] === 16 ? [11] : parts;
  const differences = [0, 1, 2].map((at) => (target.osVersion[at] ?? 0) - (wanted[at] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}

function availabilityOn(target: Target, { attributes }: Partial<CDeclaration>) {
  const system = target.platform.availabilityName;
  return (attributes?.availability ?? []).filter(({ platform }) => platform.replace("macosx", "macos") === system);
}

/** Whether a symbol is newer than the deployment target, so that it may be missing when the program runs. */
export function mayBeMissing(declaration: Partial<CDeclaration>, target: Target): boolean {
  return availabilityOn(target, declaration).some(
    ({ introduced }) => introduced && compareWith(introduced, target) < 0,
  );
}

/** Refuses the use of what a header marks as unavailable on the target. */
export function checkAvailable(declaration: Partial<CDeclaration>, target: Target): void {
  const { name, attributes } = declaration;
  if (!attributes) return;
  const marks = availabilityOn(target, declaration);
  const gone = marks.find(({ obsoleted }) => obsoleted && compareWith(obsoleted, target) >= 0);
  const isTooNew = marks.some(({ strict, introduced }) => strict && introduced && compareWith(introduced, target) < 0);
  if (!gone && !isTooNew && !attributes.unavailable && !marks.some(({ unavailable }) => unavailable)) return;
  const since = gone ? `: it was removed in version ${gone.obsoleted}` : "";
  throw new SourceError(`'${name}' is unavailable on ${target.name}${since}`, declaration.position ?? { file: "<c>" });
}
