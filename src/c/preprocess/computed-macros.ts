// The macros that a compiler works out at each use: `__LINE__` and its kin, and the tests such as `__has_attribute`.

import { printable } from "../../support/printable.ts";
import type { Target } from "../../target/target.ts";
import { hasBuiltin } from "../parse/builtins.ts";
import { NeedsPreprocessing, PREPROCESS_HINT, type Source } from "../parse/source.ts";
import type { Computed, Expander } from "./expander.ts";
import type { Piece } from "./macro-table.ts";
import { STANDARD_HEADERS } from "./standard-headers.ts";
import { textOf } from "./substitution.ts";

const words = (list: string) => new Set(list.split(/\s+/));

/** The attributes that Clang knows for C on every target, less those of Objective-C, OpenCL and its analysers. */
const ATTRIBUTES =
  words(`address_space alias align_value aligned alloc_align alloc_size always_inline annotate artificial
  assume_aligned availability btf_decl_tag btf_type_tag callback cdecl cleanup cold common const constructor convergent
  counted_by deprecated destructor diagnose_if disable_tail_calls enable_if enum_extensibility error ext_vector_type
  fallthrough fastcall flag_enum flatten format format_arg gcc_struct gnu_inline hot internal_linkage leaf malloc may_alias
  minsize mode ms_abi ms_struct musttail naked no_builtin no_instrument_function no_profile_instrument_function no_sanitize
  no_sanitize_address no_sanitize_memory no_sanitize_thread no_split_stack no_stack_protector nocommon nodebug noduplicate
  noescape noinline nomerge nonnull nonstring noreturn not_tail_called nothrow optnone overloadable packed pascal
  pass_dynamic_object_size pass_object_size preserve_all preserve_most pure regcall regparm retain returns_nonnull
  returns_twice section sentinel stdcall swift_name sysv_abi target thiscall tls_model transparent_union unavailable
  uninitialized unused used vector_size vectorcall visibility warn_unused_result warning weak weak_import weakref`);
const WINDOWS_ATTRIBUTES = words("dllexport dllimport selectany");
const DECLSPECS = words(
  "align allocator deprecated dllexport dllimport naked noalias noinline noreturn nothrow restrict selectany thread",
);

/** C23 6.7.13.2. */
const STANDARD_ATTRIBUTES = new Map([
  ["deprecated", 201904],
  ["fallthrough", 201910],
  ["maybe_unused", 202106],
  ["nodiscard", 202003],
  ["noreturn", 202202],
  ["_Noreturn", 202202],
]);

const FEATURES = words(`c_alignas c_alignof c_atomic c_generic_selections c_static_assert c_thread_local nullability
  attribute_analyzer_noreturn attribute_availability attribute_availability_with_message attribute_availability_swift
  attribute_deprecated_with_message attribute_deprecated_with_replacement attribute_ext_vector_type attribute_overloadable
  attribute_unavailable_with_message attribute_unused_on_fields enumerator_attributes assume_nonnull tls`);
const EXTENSIONS = words(`c_attributes c_fixed_enum cxx_binary_literals cxx_fixed_enum gnu_asm gnu_asm_goto_with_outputs
  statement_attributes_with_gnu_syntax`);

/** `__packed__` and `packed` are one name. */
function bare(name: string): string {
  return name.replace(/(^|::)__(\w+?)__\b/g, "$1$2");
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

/** The header that the operand of `#include` or `__has_include` names, with its brackets or quotes. */
export function headerName(operand: readonly Piece[], expander: Expander): string {
  const isWritten = operand[0]?.token.text === "<" || operand[0]?.token.kind === "string";
  return textOf(isWritten ? operand : expander.expandAlone(operand));
}

export function standardHeader(name: string): ((target: Target) => string) | undefined {
  return /^<.+>$/.test(name) ? STANDARD_HEADERS.get(name.slice(1, -1)) : undefined;
}

/** The error for something that only a look at other files can answer. */
export function needsFiles(what: string, source: Source, offset: number): NeedsPreprocessing {
  const reason = `${printable(what)} needs another file. ${PREPROCESS_HINT}`;
  return new NeedsPreprocessing(reason, source.position(offset));
}

/** `readTo` says how far the source has been read: a `__LINE__` from a macro is on the line where the macro's use ends. */
export function computedMacros(source: Source, target: Target, readTo: () => number): Record<string, Computed> {
  let counter = 0;
  const now = new Date();
  const [, month, day, year] = now.toDateString().split(" ");
  const date = `${month} ${day.replace(/^0/, " ")}`;
  const time = now.toTimeString().slice(0, 8);
  const file = (use: Piece) => source.position(use.offset).file;
  const isGnu = (name: string) =>
    ATTRIBUTES.has(name) || (target.platform.hasDllStorage && WINDOWS_ATTRIBUTES.has(name));

  const asking = (answer: (operand: string) => boolean | number, expands = false): Computed => {
    return (use, expander) => {
      const operand = expander.operandOf(use);
      return String(Number(answer(textOf(expands ? expander.expandAlone(operand) : operand).replaceAll(" ", ""))));
    };
  };
  const hasFile: Computed = (use, expander) => {
    const name = headerName(expander.operandOf(use), expander);
    if (standardHeader(name)) return "1";
    throw needsFiles(`${use.token.text}(${name})`, source, use.offset);
  };
  const [arch, vendor] = target.triple.split("-");
  const systems: unknown[] = [target.os, target.platform.toolchain === "apple" && "darwin"];

  return {
    __LINE__(use) {
      const isWritten = source.text.startsWith("__LINE__", use.offset);
      return String(source.position(isWritten ? use.offset : Math.max(use.offset, readTo())).line);
    },
    __FILE__: (use) => quoted(file(use)),
    __FILE_NAME__: (use) => quoted(file(use).replace(/.*[\\/]/, "")),
    __BASE_FILE__: () => quoted(source.position(0).file),
    __INCLUDE_LEVEL__: () => "0",
    __COUNTER__: () => String(counter++),
    __DATE__: () => quoted(`${date} ${year}`),
    __TIME__: () => quoted(time),
    __TIMESTAMP__: () => quoted(`${now.toDateString().slice(0, 3)} ${date} ${time} ${year}`),
    __FLT_EVAL_METHOD__: () => (target.family === "x86" && !target.hasFeature("sse") ? "2" : "0"),
    __has_include: hasFile,
    __has_include_next: hasFile,
    __has_embed: hasFile,
    __has_attribute: asking((name) => isGnu(bare(name)), true),
    __has_c_attribute: asking((name) => {
      const [, gnu] = /^gnu::(.+)/.exec(bare(name)) ?? [];
      return STANDARD_ATTRIBUTES.get(bare(name)) ?? (gnu !== undefined && isGnu(gnu));
    }, true),
    __has_declspec_attribute: asking((name) => target.dataModel.dialect === "msvc" && DECLSPECS.has(name), true),
    __has_builtin: asking((name) => name.startsWith("__is_target_") || hasBuiltin(name, target)),
    __has_feature: asking((name) => FEATURES.has(bare(name))),
    __has_extension: asking((name) => FEATURES.has(bare(name)) || EXTENSIONS.has(bare(name))),
    __has_warning: asking(() => false),
    __building_module: asking(() => false),
    __is_identifier: (use, expander) => (expander.operandOf(use)[0]?.token.kind === "name" ? "1" : "0"),
    __is_target_arch: asking((name) => name === arch || name === target.arch),
    __is_target_vendor: asking((name) => name === vendor),
    __is_target_os: asking((name) => systems.includes(name.replace("macosx", "macos"))),
    __is_target_environment: asking((name) => name === target.environment),
  };
}
