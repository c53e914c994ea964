type Case = readonly [name: string, destination: string, source: string];

const flags = (...nodes: string[]) =>
  `!llvm.module.flags = !{${nodes.map((_, index) => `!${index}`)}}\n${nodes.map((node, index) => `!${index} = !{${node}}`).join("\n")}`;
const ctors = (...entries: string[]) =>
  `@llvm.global_ctors = appending global [${entries.length} x { i32, ptr, ptr }] [${entries.map((entry) => `{ i32, ptr, ptr } { i32 1, ${entry} }`)}]`;
const body = (head: string, value = 0) => `define ${head} { ret i32 ${value} }`;
const keeping = (...names: string[]) => names.map((name) => `@use.${name} = global ptr @${name}`).join("\n");

const LINKAGES = ["", "internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr", "available_externally"];
const VARIABLES = [
  ...LINKAGES.map((linkage) => `${linkage} global i32 VALUE`),
  "external global i32",
  "extern_weak global i32",
  "external hidden constant i32",
  "external local_unnamed_addr constant i32",
  "common global i32 0, align 16",
  "common global i64 0, align 8",
  "weak protected unnamed_addr constant i32 VALUE",
];

/** One variable for each pair of ways to have it, but for that of two strong definitions. */
function everyPair(side: 0 | 1, used: boolean): string {
  const pairs = VARIABLES.flatMap((first) => VARIABLES.map((second) => [first, second])).slice(1);
  const lines = pairs.map((pair, index) => {
    // Locals are renamed by different rules than LLVM's, so they get names of their own here.
    const name = /internal|private/.test(pair[side]) ? `v${index}_${side}` : `v${index}`;
    const use = used ? `\n@use${index}_${side} = global ptr @${name}` : "";
    return `@${name} = ${pair[side].replace("VALUE", `${side + 1}`)}${use}`;
  });
  return lines.join("\n");
}

/** Pairs of modules that link. */
export const linkCases: readonly Case[] = [
  ["every pair of linkages", everyPair(0, true), everyPair(1, true)],
  ["every pair of linkages, unused in the source", everyPair(0, true), everyPair(1, false)],
  [
    "functions that are needed, and that are not",
    `declare i32 @f(i32)\ndefine i32 @main() { %r = call i32 @f(i32 1)\nret i32 %r }`,
    `define i32 @f(i32 signext %x) nounwind { %r = call i32 @helper()\n%s = call i32 @outside()\nret i32 %r }
     ${body("linkonce_odr i32 @helper()")}\n${body("internal i32 @dead()")}\n${body("i32 @extra()")}
     declare i32 @outside()\ndeclare void @unused()`,
  ],
  [
    "a declaration of another type, kind or address space",
    `declare void @f()\n@g = external global i8\n@h = external global i8\ndeclare void @a()\n${keeping("f", "g", "h", "a")}\n!n = !{!0}\n!0 = !{ptr @f}`,
    `${body("i32 @f(i32 %x)")}\n${body("i32 @g()")}\n@h = addrspace(1) global [2 x i8] c"hi"\n@a = alias i32 (), ptr @g`,
  ],
  [
    "appending arrays",
    `$k = comdat any\n@k = linkonce_odr global i32 0, comdat\n${keeping("k")}\n${body("internal i32 @a()")}\n${ctors("ptr @a, ptr @k")}\n@list = appending global [2 x i8] c"ab"`,
    `$k = comdat any\n@k = linkonce_odr global i32 0, comdat\n${body("internal i32 @b()")}\n${body("internal i32 @c()")}
     ${ctors("ptr @b, ptr @k", "ptr @c, ptr null")}\n@list = appending global [1 x i8] zeroinitializer\n@other = appending global [1 x i8] c"x"`,
  ],
  [
    "comdats",
    `$a = comdat any\n$l = comdat largest\n$s = comdat samesize\n$e = comdat exactmatch
     @a = global i32 1, comdat\n@l = global i32 1, comdat\n@l2 = global i32 1, comdat($l)\n@l3 = global i8 1, comdat($l)
     @la = alias i32, ptr @l\n@s = global i32 1, comdat\n@e = global i32 1, comdat\ndeclare i32 @n()\n${keeping("l", "la", "n")}`,
    `$a = comdat any\n$l = comdat any\n$s = comdat samesize\n$e = comdat exactmatch\n$n = comdat any
     @a = global i32 2, comdat\n@a2 = global i32 2, comdat($a)\n@l = global i64 2, comdat\n@s = global float 2.0, comdat
     @e = global i32 1, comdat\n${body("linkonce_odr i32 @n() comdat")}\n@n2 = linkonce_odr global i32 2, comdat($n)\n${keeping("a2")}`,
  ],
  [
    "named structs",
    `%same = type { i32, ptr }\n%later = type opaque\n%known = type { i8 }\n%twin = type { double }
     @a = global %same zeroinitializer\n@b = external global %later\n@c = global %known zeroinitializer\n@d = global %twin zeroinitializer\n${keeping("b")}`,
    `%same = type { i32, ptr }\n%later = type { %same, i16 }\n%known = type opaque\n%other = type { double }\n%own = type { [2 x %same] }
     @b = global %later { %same { i32 1, ptr @k }, i16 2 }\n@k = external global %known\n@e = global %other poison
     define void @f(ptr byval(%same) %p) { %a = alloca %own\n%q = getelementptr %same, ptr %p, i32 1\ncall void @f(ptr byval(%same) %q)\nret void }`,
  ],
  [
    "module flags",
    flags(
      'i32 1, !"e", i32 1',
      'i32 2, !"w", i32 1',
      'i32 7, !"max", i32 1',
      'i32 8, !"min", i32 2',
      'i32 8, !"lone", i32 2',
      'i32 1, !"o", i32 1',
      'i32 5, !"a", !{!"x"}',
      'i32 6, !"u", !{!"x", !"y"}',
      'i32 2, !"wm", i32 3',
    ),
    flags(
      'i32 1, !"e", i32 1',
      'i32 2, !"w", i32 2',
      'i32 7, !"max", i32 2',
      'i32 8, !"min", i32 1',
      'i32 8, !"new", i32 2',
      'i32 4, !"o", i32 2',
      'i32 5, !"a", !{!"x"}',
      'i32 6, !"u", !{!"y", !"z"}',
      'i32 7, !"wm", i32 2',
      'i32 3, !"r", !{!"e", i32 1}',
    ),
  ],
  [
    "named metadata, assembly and the target",
    'module asm "a"\n!n = !{!0}\n!0 = !{!"x"}',
    `target triple = "x86_64-unknown-linux-gnu"\nmodule asm "b"\n${body("internal i32 @dead()")}\n!n = !{!0, !1}\n!m = !{!0}\n!0 = !{!"x"}\n!1 = !{ptr @dead}`,
  ],
  [
    "block addresses",
    "declare void @f()\n@p = global ptr @f",
    "@t = global ptr blockaddress(@f, %b)\ndefine void @f() { indirectbr ptr blockaddress(@f, %b), [label %b]\nb: ret void }",
  ],
];

/** Pairs of modules that do not link, with a part of our message. */
export const clashCases: readonly Case[] = [
  [
    '@f is defined twice: as a function of type i32 () in "a", and as a variable of type i8 in "b"',
    body("i32 @f()"),
    "@first = global i8 0\n@f = global i8 0",
  ],
  [
    'its linkage is appending in "a", and external in "b"',
    "@l = appending global [1 x i8] [i8 1]",
    "@l = global [1 x i8] [i8 1]",
  ],
  [
    'its type is [1 x i8] in "a", and [1 x i16] in "b"',
    "@l = appending global [1 x i8] [i8 1]",
    "@l = appending global [1 x i16] [i16 1]",
  ],
  [
    'selected as any in "a", and samesize in "b"',
    "$c = comdat any\n@c = global i8 0, comdat",
    "$c = comdat samesize\n@c = global i8 0, comdat",
  ],
  [
    '1 bytes in "a", and 2 bytes in "b"',
    "$c = comdat samesize\n@c = global i8 0, comdat",
    "$c = comdat samesize\n@c = global i16 0, comdat",
  ],
  [
    "must match exactly",
    "$c = comdat exactmatch\n@c = global i8 0, comdat",
    "$c = comdat exactmatch\n@c = global i8 1, comdat",
  ],
  [
    "@c is defined twice",
    "$c = comdat nodeduplicate\n@c = global i8 0, comdat",
    "$c = comdat nodeduplicate\n@c = global i8 0, comdat",
  ],
  [
    '"k" is i32 1 in "a", and i32 2 in "b"',
    flags('i32 1, !"k", i32 1'),
    `@g = global i8 0\n${flags('i32 1, !"k", i32 2')}`,
  ],
  ['the behaviour error in "a", and max in "b"', flags('i32 1, !"k", i32 1'), flags('i32 7, !"k", i32 1')],
  [
    "is required to be i32 1, but would be i32 2",
    flags('i32 7, !"k", i32 1', 'i32 3, !"r", !{!"k", i32 1}'),
    flags('i32 7, !"k", i32 2'),
  ],
];
