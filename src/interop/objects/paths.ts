// Reads a path such as `corners[1].x` or `next->value` into the steps that lead from an object to the member.
import { qualify } from "../../c/constructors.ts";
import { type CFieldLayout, sizeOf } from "../../c/layout.ts";
import { findMember, namedMembers } from "../../c/members.ts";
import { resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import { type CType, isRecord } from "../../c/types.ts";
import type { IRModule } from "../../ir/module.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { type MacroNames, macroNamesOf } from "./macro-names.ts";

/** One step towards a member. `type` is what it arrives at. */
export type Step =
  | { readonly kind: "offset"; readonly type: CType; readonly offset: number }
  | { readonly kind: "dereference"; readonly type: CType }
  | { readonly kind: "bit-field"; readonly type: CType; readonly field: CFieldLayout };

/** A path, resolved. */
export interface Route {
  readonly steps: readonly Step[];
  /** The names and subscripts of the path, with its macros expanded. */
  readonly words: readonly string[];
}

interface Remembered {
  readonly macros: readonly MacroNames[];
  readonly target: Target;
  readonly routes: Map<string, Route>;
}

const PATH = /^(?:(?:->)?[^.[\]>-]+|\[\d+\])(?:(?:\.|->)[^.[\]>-]+|\[\d+\])*$/;
const WORD = /[^.[\]>-]+|\[\d+\]/g;
/** A generator that numbers its way through a large array must not fill memory with routes. */
const MAX_REMEMBERED = 1024;

const remembered = new WeakMap<CType, Remembered>();

/** The route along a path from an object of `type`. Throws a `UsageError` if there is none. */
export function routeTo(type: CType, path: string, module: IRModule): Route {
  const macros = macroNamesOf(module);
  const target = module.target as Target;
  let known = remembered.get(type);
  if (known?.macros !== macros || known.target !== target) {
    known = { macros, target, routes: new Map() };
    remembered.set(type, known);
  }
  let route = known.routes.get(path);
  if (!route) {
    route = findRoute(type, path, known);
    if (known.routes.size < MAX_REMEMBERED) known.routes.set(path, route);
  }
  return route;
}

function findRoute(start: CType, path: string, { macros, target }: Remembered): Route {
  if (!PATH.test(path)) {
    throw new UsageError(`"${path}" does not name a member. Write it as in "points[2].y" or "next->value".`);
  }
  const steps: Step[] = [];
  const words: string[] = [];
  const reached = () => steps.at(-1)?.type ?? start;
  for (const written of path.match(WORD) ?? []) {
    for (const word of expand(written, reached(), macros, target)) {
      const from = reached();
      if (from.kind === "pointer") steps.push({ kind: "dereference", type: pointedTo(from.pointee, word) });
      const step = stepTo(reached(), word, target);
      const previous = steps.at(-1);
      if (step.kind !== "offset" || previous?.kind !== "offset") steps.push(step);
      else steps[steps.length - 1] = { ...step, offset: previous.offset + step.offset };
      words.push(word);
    }
  }
  return { steps, words };
}

function pointedTo(pointee: CType, word: string): CType {
  return word.startsWith("[") ? { kind: "array", element: pointee, length: undefined } : pointee;
}

/** A name's meaning as a macro, where that leads into this record. Inside its own expansion it does not. */
function expand(word: string, type: CType, macros: readonly MacroNames[], target: Target): readonly string[] {
  const record = type.kind === "pointer" ? type.pointee : type;
  if (!isRecord(record) || !record.definition.fields) return [word];
  for (const names of macros) {
    const words = names.memberPath(word)?.match(WORD);
    if (words && namedMembers(record, target).has(words[0])) return words;
  }
  return [word];
}

/** The step to one member or element. */
export function stepTo(type: CType, word: string, target: Target): Step {
  if (type.kind === "complex" && (word === "real" || word === "imag")) {
    const part = type.volatile ? qualify(type.element, { volatile: true }) : type.element;
    return { kind: "offset", type: part, offset: word === "imag" ? sizeOf(part, target) : 0 };
  }
  if (resolveType(type, target).kind === "atomic") {
    throw new UsageError(`'${spell(type)}' is atomic, so it is read and written only as a whole.`);
  }
  const field = findMember(type, word, target);
  if (field.bits === undefined) return { kind: "offset", type: field.type, offset: field.offset };
  return { kind: "bit-field", type: field.type, field };
}

/** Whether a step leads to or into a flexible array member, which lies past the end of an object of `type`. */
export function leavesObject(type: CType, step: Step, target: Target): boolean {
  if (step.kind !== "offset") return false;
  if (step.type.kind === "array" && !step.type.length) return true;
  return step.offset + sizeOf(step.type, target) > sizeOf(type, target);
}
