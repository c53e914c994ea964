import { lazy } from "../support/lazy.ts";

/**
 * What an attribute carries: nothing, a plain integer, a type, an integer with fields of its own (see
 * attribute-codecs.ts), a range of integers, or a list of ranges.
 */
export type AttributeForm = "flag" | "integer" | "type" | "packed" | "range" | "ranges";

/**
 * The types of parameter or result that an attribute suits. "value" is any type but void. The plural forms take
 * vectors too, and "floats" also takes arrays of those and literal structs whose fields are all alike.
 */
export type AttributeSuits = "any" | "value" | "integer" | "integers" | "pointer" | "pointers" | "floats";

export interface AttributeInfo {
  readonly name: string;
  /** Its kind in bitcode. */
  readonly code: number;
  /** LLVM prints a set's attributes by rising order, and string attributes after them. */
  readonly order: number;
  readonly form: AttributeForm;
  /** Where it may stand. */
  readonly on: { readonly function: boolean; readonly parameter: boolean; readonly result: boolean };
  readonly suits: AttributeSuits;
  /** The first version of LLVM that has it, where that is above the oldest. */
  readonly since?: number;
  /** Whether a program means the same without it. */
  readonly hint: boolean;
}

/** The places are the initials of function, parameter and result. */
type Row = [name: string, code: number, AttributeForm, places: string, AttributeSuits, hint: boolean, since?: number];

const HINT = true;
const BINDING = false;

/** In LLVM's print order. */
const rows = (): readonly Row[] => [
  ["allocalign", 80, "flag", "p", "integer", HINT],
  ["allocptr", 81, "flag", "p", "pointer", HINT],
  ["alwaysinline", 2, "flag", "f", "any", BINDING],
  ["builtin", 35, "flag", "f", "any", BINDING],
  ["cold", 36, "flag", "f", "any", HINT],
  ["convergent", 43, "flag", "f", "any", BINDING],
  ["coro_only_destroy_when_complete", 90, "flag", "f", "any", HINT, 18],
  ["coro_elide_safe", 98, "flag", "f", "any", HINT, 20],
  ["dead_on_return", 103, "packed", "p", "pointer", HINT, 21],
  ["dead_on_unwind", 91, "flag", "p", "pointer", HINT, 18],
  ["disable_sanitizer_instrumentation", 78, "flag", "f", "any", BINDING],
  ["flatten", 108, "flag", "f", "any", HINT, 23],
  ["fn_ret_thunk_extern", 84, "flag", "f", "any", BINDING],
  ["hot", 72, "flag", "f", "any", HINT],
  ["hybrid_patchable", 95, "flag", "f", "any", BINDING, 19],
  ["immarg", 60, "flag", "p", "any", BINDING],
  ["inreg", 5, "flag", "pr", "any", BINDING],
  ["inlinehint", 4, "flag", "f", "any", HINT],
  ["jumptable", 40, "flag", "f", "any", BINDING],
  ["minsize", 6, "flag", "f", "any", HINT],
  ["mustprogress", 70, "flag", "f", "any", HINT],
  ["naked", 7, "flag", "f", "any", BINDING],
  ["nest", 8, "flag", "p", "pointer", BINDING],
  ["noalias", 9, "flag", "pr", "pointer", HINT],
  ["nobuiltin", 10, "flag", "f", "any", BINDING],
  ["nocallback", 71, "flag", "f", "any", HINT],
  ["nocf_check", 56, "flag", "f", "any", BINDING],
  ["nocreateundeforpoison", 105, "flag", "f", "any", HINT, 22],
  ["nodivergencesource", 100, "flag", "f", "any", HINT, 20],
  ["noduplicate", 12, "flag", "f", "any", BINDING],
  ["noext", 99, "flag", "pr", "any", HINT, 20],
  ["nofree", 62, "flag", "fp", "any", HINT],
  ["noipa", 109, "flag", "f", "any", HINT, 23],
  ["noimplicitfloat", 13, "flag", "f", "any", BINDING],
  ["noinline", 14, "flag", "f", "any", BINDING],
  ["nomerge", 66, "flag", "f", "any", BINDING],
  ["nooutline", 107, "flag", "f", "any", BINDING, 23],
  ["noprofile", 73, "flag", "f", "any", BINDING],
  ["norecurse", 48, "flag", "f", "any", HINT],
  ["noredzone", 16, "flag", "f", "any", BINDING],
  ["noreturn", 17, "flag", "f", "any", HINT],
  ["nosanitize_bounds", 79, "flag", "f", "any", BINDING],
  ["nosanitize_coverage", 76, "flag", "f", "any", BINDING],
  ["nosync", 63, "flag", "f", "any", HINT],
  ["noundef", 68, "flag", "pr", "value", HINT],
  ["nounwind", 18, "flag", "f", "any", HINT],
  ["nonlazybind", 15, "flag", "f", "any", BINDING],
  ["nonnull", 39, "flag", "pr", "pointer", HINT],
  ["null_pointer_is_valid", 67, "flag", "f", "any", BINDING],
  ["optforfuzzing", 57, "flag", "f", "any", BINDING],
  ["optdebug", 88, "flag", "f", "any", HINT, 18],
  ["optsize", 19, "flag", "f", "any", HINT],
  ["optnone", 37, "flag", "f", "any", BINDING],
  ["presplitcoroutine", 83, "flag", "f", "any", BINDING],
  ["readnone", 20, "flag", "p", "pointer", HINT],
  ["readonly", 21, "flag", "p", "pointer", HINT],
  ["returned", 22, "flag", "p", "any", HINT],
  ["returns_twice", 23, "flag", "f", "any", BINDING],
  ["signext", 24, "flag", "pr", "integer", BINDING],
  ["safestack", 44, "flag", "f", "any", BINDING],
  ["sanitize_address", 30, "flag", "f", "any", BINDING],
  ["sanitize_alloc_token", 104, "flag", "f", "any", BINDING, 22],
  ["sanitize_hwaddress", 55, "flag", "f", "any", BINDING],
  ["sanitize_memtag", 64, "flag", "f", "any", BINDING],
  ["sanitize_memory", 32, "flag", "f", "any", BINDING],
  ["sanitize_numerical_stability", 93, "flag", "f", "any", BINDING, 19],
  ["sanitize_realtime", 96, "flag", "f", "any", BINDING, 20],
  ["sanitize_realtime_blocking", 97, "flag", "f", "any", BINDING, 20],
  ["sanitize_thread", 31, "flag", "f", "any", BINDING],
  ["sanitize_type", 101, "flag", "f", "any", BINDING, 20],
  ["shadowcallstack", 58, "flag", "f", "any", BINDING],
  ["skipprofile", 85, "flag", "f", "any", BINDING],
  ["speculatable", 53, "flag", "f", "any", HINT],
  ["speculative_load_hardening", 59, "flag", "f", "any", BINDING],
  ["ssp", 26, "flag", "f", "any", BINDING],
  ["sspreq", 27, "flag", "f", "any", BINDING],
  ["sspstrong", 28, "flag", "f", "any", BINDING],
  ["strictfp", 54, "flag", "f", "any", BINDING],
  ["swiftasync", 75, "flag", "p", "any", BINDING],
  ["swifterror", 47, "flag", "p", "pointer", BINDING],
  ["swiftself", 46, "flag", "p", "any", BINDING],
  ["willreturn", 61, "flag", "f", "any", HINT],
  ["writable", 89, "flag", "p", "pointer", HINT, 18],
  ["writeonly", 52, "flag", "p", "any", HINT],
  ["zeroext", 34, "flag", "pr", "integer", BINDING],
  ["byref", 69, "type", "p", "pointer", BINDING],
  ["byval", 3, "type", "p", "pointer", BINDING],
  ["elementtype", 77, "type", "p", "pointer", BINDING],
  ["inalloca", 38, "type", "p", "pointer", BINDING],
  ["preallocated", 65, "type", "fp", "pointer", BINDING],
  ["sret", 29, "type", "p", "pointer", BINDING],
  ["align", 1, "integer", "pr", "pointers", BINDING],
  ["allockind", 82, "packed", "f", "any", HINT],
  ["allocsize", 51, "packed", "f", "any", HINT],
  ["captures", 102, "packed", "p", "pointer", HINT, 21],
  ["denormal_fpenv", 106, "packed", "f", "any", BINDING, 23],
  ["dereferenceable", 41, "integer", "pr", "pointer", HINT],
  ["dereferenceable_or_null", 42, "integer", "pr", "pointer", HINT],
  ["memory", 86, "packed", "f", "any", HINT],
  ["nofpclass", 87, "packed", "pr", "floats", HINT, 17],
  ["alignstack", 25, "integer", "fpr", "any", BINDING],
  ["uwtable", 33, "packed", "f", "any", BINDING],
  ["vscale_range", 74, "packed", "f", "any", BINDING],
  ["range", 92, "range", "pr", "integers", HINT, 19],
  ["initializes", 94, "ranges", "p", "pointer", HINT, 19],
];

function describe([name, code, form, places, suits, hint, since]: Row, order: number): AttributeInfo {
  const on = { function: places.includes("f"), parameter: places.includes("p"), result: places.includes("r") };
  return { name, code, order, form, on, suits, since, hint };
}

const byName = lazy(() => new Map(rows().map((row, order) => [row[0], describe(row, order)])));
const byCode = lazy(() => new Map(Array.from(byName().values(), (info) => [info.code, info])));

export function findAttribute(name: string): AttributeInfo | undefined {
  return byName().get(name);
}

/** Finds an attribute by its kind in bitcode. */
export function findAttributeByCode(code: number): AttributeInfo | undefined {
  return byCode().get(code);
}

export function attributeNames(): string[] {
  return rows().map((row) => row[0]);
}
