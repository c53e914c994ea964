import type { Family } from "./notation.ts";

/** Memory, the stack and the machine. */
export const memoryFamilies = (): readonly Family[] => [
  // Block operations
  {
    traits: "nounwind nocallback nofree willreturn args",
    rows: [
      ["memcpy memcpy.inline", "void (P nocapture noalias writeonly, Q nocapture noalias readonly, I, i1 immarg)"],
      ["memmove", "void (P nocapture writeonly, Q nocapture readonly, I, i1 immarg)"],
    ],
  },
  {
    traits: "nounwind nocallback nofree willreturn writesArgs",
    rows: [
      ["memset memset.inline", "void (P nocapture writeonly, i8, I, i1 immarg)"],
      ["experimental.memset.pattern", "void (P nocapture writeonly, T, I, i1 immarg)"],
    ],
  },
  {
    rows: [
      [
        "memcpy.element.unordered.atomic memmove.element.unordered.atomic",
        "void (P nocapture writeonly, Q nocapture readonly, I, i32 immarg)",
        "nounwind nosync willreturn args",
      ],
      [
        "memset.element.unordered.atomic",
        "void (P nocapture writeonly, i8, I, i32 immarg)",
        "nounwind nosync willreturn writesArgs",
      ],
    ],
  },
  // Pointers and lifetimes
  {
    rows: [
      ["clear_cache", "void (ptr, ptr)", "nounwind"],
      ["invariant.end", "void (ptr, i64 immarg, P nocapture)", "leaf args"],
      ["invariant.start", "ptr (i64 immarg, P nocapture)", "leaf args"],
      ["launder.invariant.group", "P (P)", "leaf speculatable state"],
      ["lifetime.end lifetime.start", "void (P nocapture)", "leaf args"],
      ["load.relative", "ptr (ptr, I)", "leaf readsArgs"],
      ["prefetch", "void (P readonly nocapture, i32 immarg, i32 immarg, i32 immarg)", "leaf argsAndState"],
      ["protected.field.ptr", "P (P, i64, i1 immarg)", "leaf nomem"],
      ["ptrmask", "T (T, I)", "total"],
      ["strip.invariant.group", "P (P)", "pure"],
      ["threadlocal.address", "P nonnull (P nonnull)", "pure"],
    ],
  },
  // The stack, calls and variadic arguments
  {
    traits: "leaf",
    rows: [
      ["addressofreturnaddress sponentry", "P ()", "leaf nomem"],
      ["adjust.trampoline", "ptr (ptr)", "leaf readsArgs"],
      ["call.preallocated.arg", "ptr (token, i32 immarg)"],
      ["call.preallocated.setup", "token (i32 immarg)"],
      ["call.preallocated.teardown", "void (token)"],
      ["callbr.landingpad", "T (T)", "nounwind nomerge"],
      ["frameaddress", "P (i32 immarg)", "leaf nomem"],
      ["get.dynamic.area.offset", "I ()"],
      ["init.trampoline", "void (ptr nocapture writeonly, ptr readnone, ptr readnone)", "leaf args"],
      ["swift.async.context.addr", "ptr ()", "nounwind"],
      ["structured.alloca", "P ()", "leaf state"],
      ["structured.gep", "P (P, ...)", "pure"],
      ["returnaddress", "ptr (i32 immarg)", "leaf nomem"],
      ["stackaddress stacksave", "P ()"],
      ["stackguard", "ptr ()"],
      ["stackprotector", "void (ptr, ptr)"],
      ["stackrestore va_end va_start", "void (P)"],
      ["va_copy", "void (P, P)"],
    ],
  },
  // The machine
  {
    rows: [
      ["thread.pointer", "P ()", "leaf nomem"],
      ["cond.loop", "void (i1)", "nounwind"],
      ["debugtrap", "void ()", "nounwind"],
      ["read_register", "I (metadata)", "leaf reads"],
      ["read_volatile_register", "I (metadata)", "nounwind"],
      ["readcyclecounter readsteadycounter", "i64 ()", "leaf"],
      ["reloc.none", "void (metadata)", "leaf"],
      ["trap looptrap", "void ()", "nounwind cold noreturn writesState"],
      ["write_volatile_register", "void (metadata, I)", "nounwind"],
      ["write_register", "void (metadata, I)", "nounwind nocallback"],
    ],
  },
];
