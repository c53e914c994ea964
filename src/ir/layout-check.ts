// Checks that a module is not compiled with a data layout that contradicts the sizes and alignments that it reported.
import { UsageError } from "../support/errors.ts";
import { findTarget, type Target } from "../target/target.ts";
import { structType } from "./compound-types.ts";
import { DataLayout } from "./data-layout.ts";
import type { IRModule } from "./module.ts";
import { BYTE_ORDER, measureOf, pointerWidth, type Question } from "./provisional-layout.ts";
import { double, float, i8, i16, i32, i64, ptr } from "./types.ts";

/** What nearly every program depends on. Rarer types count only if the module was asked about them. */
function commonQuestions(): Question[] {
  const types = [i16, i32, i64, float, double, ptr, structType([i8])];
  return [BYTE_ORDER, pointerWidth(0), ...types.map((type) => measureOf("alignOf", type))];
}

/**
 * Refuses to compile a module for a triple under which its stated layout, or an answer that it gave while it had no
 * target, does not hold. LLVM would use the triple's layout with no warning.
 */
export function checkLayoutFor(module: IRModule, triple: string): void {
  const target = findTarget(triple);
  if (target === undefined) return;
  const stated = module.statedLayout;
  const isOwn = stated === "" || stated === target.dataLayout;
  if (isOwn && module.provisionalLayouts.length === 0) return;

  const actual = new DataLayout(target.dataLayout);
  const check = (given: DataLayout, questions: Iterable<Question>): void => {
    for (const { subject, ask } of questions) {
      const [ours, theirs] = [ask(given), ask(actual)];
      if (ours !== theirs) throw mismatch(module, target, String(given), `${subject()} as ${ours}`, theirs);
    }
  };
  if (!isOwn) check(module.workingLayout, commonQuestions());
  for (const layout of module.provisionalLayouts) check(layout.source, layout.questions.values());
}

function mismatch(module: IRModule, target: Target, layout: string, claim: string, actual: unknown): UsageError {
  const isStated = layout === module.statedLayout;
  const cause = isStated ? `has the data layout "${layout}", which gives` : "had no target when its data layout gave";
  const advice = isStated
    ? "Remove the data layout, so that the triple implies it, or name the target that it is for."
    : `Name the target first, as in new Module(name, { target: "${target.name}" }).`;
  return new UsageError(
    `The module "${module.name}" ${cause} ${claim}, but on ${target.name} it is ${actual}. ${advice}`,
  );
}
