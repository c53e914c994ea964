// Random C types, and random sequences of steps on objects of them. Each sequence is written twice: in C, as the
// reference, and as calls and assignments from JavaScript. After every step both hash the objects in C.

type Random = (below: number) => number;

type Type =
  | { kind: "integer"; name: string; bits: number; signed: boolean; field?: number }
  | { kind: "float"; name: string }
  | { kind: "bool" }
  | { kind: "string" }
  | { kind: "text"; length: number }
  | { kind: "array"; element: Type; length: number }
  | { kind: "pointer"; to: Aggregate }
  | Aggregate;

/** A member with no name is an anonymous union. */
interface Aggregate {
  kind: "struct" | "union";
  name: string;
  members: { name: string; type: Type }[];
}

/** A scalar or an inner struct, and the way to it from an object. */
interface Place {
  c: string;
  keys: (string | number)[];
  type: Type;
}

// biome-ignore lint/suspicious/noExplicitAny: the types are random
type Objects = Record<string, any>;
type Functions = Record<string, (...args: unknown[]) => unknown>;

export interface Step {
  readonly c: string;
  run(objects: Objects, functions: Functions): void;
}

export interface ValueCase {
  readonly name: string;
  readonly steps: readonly Step[];
  /** The objects `a` and `b`, all zeros. */
  create(): Objects;
}

const INTEGERS: Type[] = [8, 16, 32, 64].flatMap((bits, index) => {
  const name = ["char", "short", "int", "long long"][index];
  return [true, false].map(
    (signed): Type => ({ kind: "integer", name: `${signed ? "signed" : "unsigned"} ${name}`, bits, signed }),
  );
});
const FLOATS: Type[] = ["float", "double", "long double"].map((name) => ({ kind: "float", name }));

const PRELUDE = `
typedef unsigned long long u64;
static char pool[] = "alpha\\0beta\\0\\xff\\xfegamma";
static u64 mix(u64 h, u64 x) { return (h ^ x ^ h >> 29) * 0x9e3779b97f4a7c15ull + 1; }
static u64 mix_bytes(u64 h, const void *p, int n) { for (int i = 0; i < n; i++) h = mix(h, ((const unsigned char *)p)[i]); return h; }
static u64 mix_string(u64 h, const char *s) {
  if (!s) return mix(h, 0);
  if (s >= pool && s < pool + sizeof pool) h = mix(h, s - pool + 1);
  while (*s) h = mix(h, *s++);
  return h;
}
static void set_text(char *to, int n, const char *from) { for (int i = 0; i < n; i++) to[i] = *from ? *from++ : 0; }
#define LONG_DOUBLE_BYTES (__LDBL_MANT_DIG__ == 64 ? 10 : sizeof(long double))
#define NEXT (seed = mix(seed, 1), seed >> 16)
`;

function declare(type: Type, name: string): string {
  if (type.kind === "integer") return `${type.name} ${name}${type.field ? `: ${type.field}` : ""}`;
  if (type.kind === "bool") return `_Bool ${name}`;
  if (type.kind === "string") return `char *${name}`;
  if (type.kind === "text") return `char ${name}[${type.length}]`;
  if (type.kind === "array") return declare(type.element, `${name}[${type.length}]`);
  if (type.kind === "pointer") return `${type.to.name} *${name}`;
  return type.kind === "float" || type.name !== "" ? `${type.name} ${name}` : bodyOf(type);
}

const bodyOf = ({ kind, members }: Aggregate) =>
  `${kind} { ${members.map(({ type, name }) => `${declare(type, name)}; `).join("")}}`;

/** Every place in a value, outer ones first. */
function placesIn(type: Type, c: string, keys: Place["keys"]): Place[] {
  const inner = (): Place[] => {
    if (type.kind === "pointer") return placesIn(type.to, `(*${c})`, keys);
    if (type.kind === "array") {
      return Array.from({ length: type.length }, (_, index) =>
        placesIn(type.element, `${c}[${index}]`, [...keys, index]),
      ).flat();
    }
    if (type.kind !== "struct" && type.kind !== "union") return [];
    return type.members.flatMap((member) =>
      member.name === ""
        ? placesIn(member.type, c, keys)
        : placesIn(member.type, `${c}.${member.name}`, [...keys, member.name]),
    );
  };
  return [{ c, keys, type }, ...inner()];
}

function zeroOf(type: Type): unknown {
  if (type.kind === "integer") return (type.field ?? type.bits) > 32 ? 0n : 0;
  if (type.kind === "array") return Array.from({ length: type.length }, () => zeroOf(type.element));
  if (type.kind === "pointer") return zeroOf(type.to);
  if (type.kind !== "struct" && type.kind !== "union")
    return { float: 0, bool: false, string: null, text: "" }[type.kind];
  const entries = type.members.map(({ name, type }) => (name === "" ? zeroOf(type) : { [name]: zeroOf(type) }));
  return Object.assign({}, ...entries);
}

function hashing({ c, type }: Place): string {
  if (type.kind === "integer" || type.kind === "bool") return `h = mix(h, ${c});`;
  if (type.kind === "string") return `h = mix_string(h, ${c});`;
  if (type.kind !== "float" && type.kind !== "text") return "";
  const isLong = type.kind === "float" && type.name === "long double";
  return `h = mix_bytes(h, &${c}, ${isLong ? "LONG_DOUBLE_BYTES" : `sizeof ${c}`});`;
}

/** Sets a scalar to something that JavaScript cannot hold exactly, where there is such a thing. */
function mutating({ c, type }: Place): string {
  const assignments = {
    integer: `${c} = NEXT * NEXT;`,
    bool: `${c} = NEXT & 1;`,
    float: `${c} = (long double)NEXT / 3;`,
    string: `${c} = NEXT % 4 ? pool + NEXT % 14 : 0;`,
    text: `for (unsigned i = 0; i < sizeof ${c}; i++) ${c}[i] = NEXT % 3 ? NEXT : 0;`,
  };
  return type.kind in assignments ? `if (NEXT % 3 == 0) { ${assignments[type.kind as keyof typeof assignments]} }` : "";
}

export class ValueCases {
  readonly cases: ValueCase[] = [];
  private readonly random: Random;
  private readonly aggregates: Aggregate[] = [];
  private readonly unions: Aggregate[] = [];
  private readonly prototypes: string[] = [];
  private readonly bodies: string[] = [];
  private memberCount = 0;

  constructor(seed: number, count: number) {
    let state = seed;
    this.random = (below) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return Math.floor((state / 2 ** 32) * below);
    };
    for (let index = 0; index < count; index++) this.addCase(this.addAggregate(`T${index}`));
  }

  get header(): string {
    const types = this.aggregates.map((type) => `typedef ${bodyOf(type)} ${type.name};`);
    return [...types, ...this.prototypes].join("\n");
  }

  get source(): string {
    return [this.header, PRELUDE, ...this.bodies].join("\n");
  }

  private pick<T>(items: readonly T[]): T {
    return items[this.random(items.length)];
  }

  /** In a union, a pointer or a _Bool could hold another member's bytes, which C may not read. */
  private randomType(inUnion: boolean, isMember = true): Type {
    const small = this.aggregates.filter((type) => placesIn(type, "", []).length < 16);
    const isPlain = (type: Type) =>
      placesIn(type, "", []).every((place) => !/bool|string|pointer|text/.test(place.type.kind));
    const nestable = inUnion ? small.filter(isPlain) : small;
    const choice = this.random(inUnion ? 7 : 13);
    if (choice === 0 && isMember)
      return { kind: "array", element: this.randomType(inUnion, false), length: 1 + this.random(3) };
    if (choice === 1 && isMember)
      return { kind: "integer", name: "int", bits: 32, signed: true, field: 2 + this.random(20) };
    if (choice === 2 || choice === 3) return this.pick(FLOATS);
    if ((choice === 4 || choice === 7) && nestable.length > 0) return this.pick(nestable);
    if (choice === 8 && small.length > 0) return { kind: "pointer", to: this.pick(small) };
    if (choice === 9) return { kind: "text", length: 2 + this.random(7) };
    if (choice === 10 || choice === 11) return { kind: "string" };
    return choice === 12 ? { kind: "bool" } : this.pick(INTEGERS);
  }

  private randomAggregate(kind: Aggregate["kind"], name: string): Aggregate {
    const members = Array.from({ length: 2 + this.random(3) }, () =>
      kind === "struct" && this.random(6) === 0
        ? { name: "", type: this.randomAggregate("union", "") }
        : { name: `m${this.memberCount++}`, type: this.randomType(kind === "union") },
    );
    if (kind === "union") this.unions.push({ kind, name, members });
    return { kind, name, members };
  }

  private addAggregate(name: string): Aggregate {
    const type = this.randomAggregate(this.random(4) === 0 ? "union" : "struct", name);
    this.aggregates.push(type);
    const places = placesIn(type, "(*p)", []);
    this.define(
      `unsigned long long hash_${name}(const ${name} *p)`,
      `u64 h = 0; ${places.map(hashing).join(" ")} return h;`,
    );
    this.define(`${name} same_${name}(${name} value)`, "return value;");
    this.define(`${name} *pointer_${name}(${name} *p)`, "return p;");
    this.define(`void mutate_${name}(${name} *p, unsigned long long seed)`, places.map(mutating).join(" "));
    return type;
  }

  private define(prototype: string, body: string): string {
    this.prototypes.push(`${prototype};`);
    this.bodies.push(`${prototype} { ${body} }`);
    return /(\w+)\(/.exec(prototype)?.[1] as string;
  }

  /** An assignment from JavaScript, to any scalar. */
  private edit(places: readonly Place[]): Step {
    const { c, keys, type } = this.pick(places.filter((place) => mutating(place) !== ""));
    const number = 1 + this.random(2 ** 30);
    const text = `s${this.memberCount++}`;
    const assign = (value: unknown, statement = `${c} = ${value};`): Step => ({
      c: statement,
      run: (objects) => {
        keys.slice(0, -1).reduce((value, key) => value[key], objects)[keys[keys.length - 1]] = value;
      },
    });
    if (type.kind === "string") return assign(text, `${c} = "${text}";`);
    if (type.kind === "bool") return assign(number % 2 === 0, `${c} = ${1 - (number % 2)};`);
    if (type.kind === "text") {
      const fitting = text.slice(-type.length);
      return assign(fitting, `set_text(${c}, ${type.length}, "${fitting}");`);
    }
    return assign(
      type.kind === "integer" ? number % 2 ** Math.min((type.field ?? type.bits) - 1, 30) : (number >> 8) / 4,
    );
  }

  /** Whether two places lie in different members of a union. Passed without it, they are unrelated objects to JavaScript. */
  private areRivals(first: Place, second: Place): boolean {
    return this.unions.some(({ members }) => {
      const [one, other] = [first, second].map(({ keys }) => members.find(({ name }) => keys.includes(name)));
      return one !== undefined && other !== undefined && one !== other;
    });
  }

  /** A call with two pointers, which may be the same or one inside the other. It reads one after writing the other. */
  private aliasedCall(places: readonly Place[]): Step {
    const records = places.filter(({ type }) => (type.kind === "struct" || type.kind === "union") && type.name !== "");
    const first = this.pick(records);
    const second = this.pick(records.filter((place) => !this.areRivals(first, place)));
    const [firstName, secondName] = [first, second].map(({ type }) => (type as Aggregate).name);
    const name = this.define(
      `void call${this.bodies.length}(const ${firstName} *first, ${secondName} *second)`,
      `mutate_${secondName}(second, hash_${firstName}(first));
       mutate_${secondName}(second, hash_${firstName}(first) + ((const void *)first == second));`,
    );
    const valueAt = ({ keys }: Place, objects: Objects) => keys.reduce((value, key) => value[key], objects);
    return {
      c: `${name}(&${first.c}, &${second.c});`,
      run: (objects, functions) => void functions[name](valueAt(first, objects), valueAt(second, objects)),
    };
  }

  private addCase(type: Aggregate): void {
    const { name } = type;
    const places = ["a", "b"].flatMap((object) => placesIn(type, object, [object]));
    const steps = Array.from({ length: 14 }, (): Step => {
      const choice = this.random(8);
      const seed = this.random(2 ** 30);
      if (choice < 3) return this.edit(places);
      if (choice < 5) return this.aliasedCall(places.filter(({ keys }) => choice === 3 || keys[0] === "a"));
      if (choice === 5)
        return {
          c: `b = same_${name}(a);`,
          run: (objects, f) => void Object.assign(objects, { b: f[`same_${name}`](objects.a) }),
        };
      return {
        c: `mutate_${name}(&a, ${seed});`,
        run: (objects, f) => void f[`mutate_${name}`](f[`pointer_${name}`](objects.a), seed),
      };
    });
    const pointers = places.filter((place) => place.type.kind === "pointer");
    const targets = pointers.map(
      ({ c, type }, index) => `static ${(type as { to: Aggregate }).to.name} t${index}; ${c} = &t${index};`,
    );
    const body = steps.map(({ c }) => `${c} *out++ = hash_${name}(&a); *out++ = hash_${name}(&b);`);
    this.define(
      `void reference_${name}(unsigned long long *out)`,
      `static ${name} a, b;\n${[...targets, ...body].join("\n")}`,
    );
    this.cases.push({ name, steps, create: () => ({ a: zeroOf(type), b: zeroOf(type) }) });
  }
}
