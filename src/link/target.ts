import { findTarget } from "../target/target.ts";
import { clash, contrast, type Sides } from "./errors.ts";

/** Spellings of one platform are alike, as are versions of one system, and Arm and Thumb code. */
function platformOf(triple: string): string {
  const [architecture, ...rest] = (findTarget(triple)?.name ?? triple).split("-");
  const system = rest.filter((part) => part !== "unknown" && part !== "pc").map((part) => part.replace(/[\d.]+$/, ""));
  return [architecture.replace(/^thumb/, "arm"), ...system].join("-");
}

/**
 * The entries of a layout that decide where data lies, in any order. Native widths and mangling do not, and LLVM 22
 * itself adds `i128:128` and the spaces 270 to 272 to the layouts of older versions.
 */
function placementOf(layout: string): string {
  return layout
    .split("-")
    .filter((entry) => !/^(n\d|m:|S|F|e$|p27[012]:|i128:128$)/.test(entry))
    .sort()
    .join("-");
}

/** LLVM only warns here, and then lays one module's data out by the other's rules. */
export function checkTargets(sides: Sides): void {
  const { destination, source } = sides;
  const compare = (what: string, ours: string, theirs: string, essence: (text: string) => string): void => {
    if (ours === "" || theirs === "" || ours === theirs || essence(ours) === essence(theirs)) return;
    const advice = `Compile both for one target, or set the source's ${what} to the destination's if that is safe.`;
    throw clash(sides, `the ${what} is ${contrast(sides, `"${ours}"`, `"${theirs}"`)}. ${advice}`);
  };
  compare("triple", destination.triple, source.triple, platformOf);
  compare("dataLayout", destination.statedLayout, source.statedLayout, placementOf);
}

function systemVersion(triple: string): string {
  return findTarget(triple)?.osVersion.join(".") ?? "";
}

/** A module with no target takes the other's. Of two versions of a system, the later holds. */
export function mergeTargets({ destination, source }: Sides): void {
  const isLater =
    systemVersion(source.triple).localeCompare(systemVersion(destination.triple), "en", { numeric: true }) > 0;
  if (destination.triple === "") destination.chosenTarget = source.chosenTarget;
  // A target that was chosen with a CPU and features holds only while the triple stays.
  if (destination.triple === "" || (isLater && destination.chosenTarget === undefined))
    destination.triple = source.triple;
  if (destination.statedLayout === "" && source.statedLayout !== "") destination.dataLayout = source.dataLayout;
  destination.inheritAnswersOf(source);
}
