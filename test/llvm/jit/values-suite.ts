// What passing a value to C does to it, on both engines.

import { runInNewContext } from "node:vm";
import { parseModule } from "irsmith";
import { c } from "irsmith/c";
import { defaultTarget, type Jit, jit } from "irsmith/run";
import { beforeAll, describe, expect, test } from "vitest";
import { ValueCases } from "../../support/jit-values.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tool } from "../../support/tools.ts";

type Engine = "jit" | "wasm";

function jitC(engine: Engine, header: string, input: string): Promise<Jit> {
  const args = [`--target=${defaultTarget({ engine }).triple}`, "-xc", "-S", "-emit-llvm", "-fPIC", "-w", "-o-", "-"];
  return jit(parseModule(tool(llvmTool("clang"), args, { input }).stdout), { declarations: header, level: 0 });
}

/** Sends `count` random types through identity and mutating functions, and compares each step with C. */
export async function checkRandomValues(engine: Engine, seed: number, count: number) {
  const { header, source, cases } = new ValueCases(seed, count);
  const compiled = await jitC(engine, header, source);
  const f = compiled.functions;
  for (const { name, steps, create } of cases) {
    const expected = new BigUint64Array(2 * steps.length);
    f[`reference_${name}`](expected);
    const objects = create();
    const hashes = () => [f[`hash_${name}`](objects.a), f[`hash_${name}`](objects.b)];
    // An edit can be told from the other members of its union only once the object has been to C.
    hashes();
    for (const [index, step] of steps.entries()) {
      const where = `seed ${seed}, ${name}, step ${index}: ${step.c}`;
      step.run(objects, f);
      expect(hashes(), where).toEqual([...expected.subarray(2 * index, 2 * index + 2)]);
      const before = structuredClone(objects);
      expect(hashes(), where).toEqual([...expected.subarray(2 * index, 2 * index + 2)]);
      expect(objects, where).toEqual(before);
    }
  }
  compiled.dispose();
}

const HEADER = `
  typedef struct { int x, y; } point;
  typedef struct { point from, to; } line;
  typedef struct { int tag; union { int i; double d; char *text; }; } value;
  typedef struct { char *start, *next; } cursor;
  typedef struct { char bytes[4]; _Bool flag; long count; } mixed;
  typedef struct { int items[3]; int *at; } holder;
  int is_end_of(point *, line *);
  void nudge(line *);
  point *second(point *);
  double real_of(value *);
  int whole_of(value *);
  int first_char(value *);
  int advance(cursor *);
  void point_nowhere(cursor *);
  void count(mixed *);
  int step_through(holder *);
  int around(point *, void (*)(void));
  void bump(point *);
  void poke(int *, void (*)(void));
  int are_same(void *, point *);
  int both(int *, double *);
  float single(float);
  void keep(int (*)(int)); int fire(int (*)(int)); int is_kept(int (*other)(int));
  void keep_pair(point (*)(point)); int fire_pair(point (*)(point));
  value *shared(void);`;

const SOURCE = `${HEADER}
  int is_end_of(point *p, line *l) { p->x = 7; return p == &l->to; }
  void nudge(line *l) { l->from.x += 1; l->to.x += 2; }
  point *second(point *points) { return points + 1; }
  double real_of(value *v) { return v->d; }
  int whole_of(value *v) { return v->i; }
  int first_char(value *v) { return v->text[0]; }
  int advance(cursor *c) { c->next = c->next ? c->next + 1 : c->start; return c->next - c->start; }
  void point_nowhere(cursor *c) {
    static char text[10000];
    for (int i = 0; i < 9999; i++) text[i] = 'x';
    *c = (cursor){ text, (char *)-2 };
  }
  void count(mixed *m) { m->bytes[2]++; }
  int step_through(holder *h) { h->at = h->at ? h->at + 1 : h->items; return *h->at; }
  int around(point *p, void (*f)(void)) { p->x = 5; f(); return p->x; }
  void bump(point *p) { p->y++; }
  void poke(int *items, void (*f)(void)) { items[0] = 1; f(); }
  int are_same(void *a, point *b) { return a == b; }
  int both(int *a, double *b) { return 0; }
  float single(float x) { return x; }
  static int (*kept)(int);
  void keep(int (*f)(int)) { kept = f; }
  int fire(int (*other)(int)) { return kept(1); }
  int is_kept(int (*f)(int)) { return f == kept; }
  static point (*kept_pair)(point);
  void keep_pair(point (*f)(point)) { kept_pair = f; }
  int fire_pair(point (*other)(point)) { return kept_pair((point){ 1, 2 }).x; }
  value *shared(void) { static value v = { 1, .d = 0.1 }; return &v; }`;

export function describeValues(engine: Engine, randomTypes: number) {
  describe(`values on the ${engine} engine`, () => {
    let compiled: Jit;
    let f: Jit["functions"];
    beforeAll(async () => {
      compiled = await jitC(engine, HEADER, SOURCE);
      f = compiled.functions;
    }, 90_000);

    test("random types behave as they do in C", () => checkRandomValues(engine, 1, randomTypes));

    test("an object is one address, by itself or inside another", () => {
      const line = { from: { x: 0, y: 0 }, to: { x: 0, y: 0 } };
      const { to } = line;
      expect([f.is_end_of(to, line), to.x, line.to === to]).toEqual([1, 7, true]);
      expect(f.are_same(to, to)).toBe(1);
      const points = [line.from, to];
      expect(f.second(points)).toBe(to);
      const numbers = [1, 2];
      expect(() => f.both(numbers, numbers)).toThrow("also passed as another type");
    });

    test("an object that stands in two places is replaced in each, and not edited", () => {
      const origin = { x: 0, y: 0 };
      const line = { from: origin, to: origin };
      expect(() => f.is_end_of(origin, line)).toThrow("no single address");
      f.nudge(line);
      expect([origin.x, line.from.x, line.to.x]).toEqual([0, 1, 2]);
    });

    test("a union holds the member that was set last", () => {
      const value: Record<string, unknown> = { tag: 0, d: 1.5 };
      expect([f.real_of(value), value]).toEqual([1.5, { tag: 0, d: 1.5 }]);
      value.i = 3;
      expect(f.whole_of(value)).toBe(3);
      value.d = 1.5;
      expect(f.real_of(value)).toBe(1.5);
      value.text = "A";
      expect([f.first_char(value), f.first_char(value), value.text]).toEqual([65, 65, "A"]);
      expect(() => f.whole_of({ tag: 0, i: 1, d: 1 })).toThrow("overlap and have conflicting values");
    });

    test("what the code did not change keeps its form", () => {
      const bytes = [1, 0, 2, 3];
      const mixed = { bytes, flag: 1, count: 5 };
      f.count(mixed);
      expect(mixed).toEqual({ bytes: [1, 0, 3, 3], flag: 1, count: 5 });
      expect(mixed.bytes).toBe(bytes);
    });

    test("a pointer into what was passed survives to the next call", () => {
      const cursor = { start: "abc", next: null };
      expect([f.advance(cursor), f.advance(cursor), f.advance(cursor), cursor.next]).toEqual([0, 1, 2, "c"]);
      const holder = { items: [4, 5, 6], at: null };
      expect([f.step_through(holder), f.step_through(holder), f.step_through(holder)]).toEqual([4, 5, 6]);
    });

    test("a char * that leads nowhere stays an address", () => {
      const cursor = { start: null, next: null };
      f.point_nowhere(cursor);
      expect(cursor).toEqual({ start: "x".repeat(9999), next: 2n ** BigInt(compiled.target.pointerBits) - 2n });
    });

    test("a callback's changes and the caller's are both kept", () => {
      const point = { x: 0, y: 0 };
      expect([f.around(point, () => f.bump(point)), point]).toEqual([5, { x: 5, y: 1 }]);
      const items = new Int32Array(2);
      f.poke(items, () => items.fill(2, 1));
      expect([...items]).toEqual([1, 2]);
    });

    test("a number that would become infinite is refused", () => {
      expect([f.single(-Infinity), f.single(Number.NaN), f.single(3.4028235e38)]).toEqual([
        -Infinity,
        Number.NaN,
        2 ** 128 - 2 ** 104,
      ]);
      expect(() => f.single(3.5e38)).toThrow("within the range of float");
      expect(() => compiled.write(f.shared(), c.array(c.float, 1), [-1e39])).toThrow("within the range of float");
    });

    test("a callback that has ended never runs another function", () => {
      const identity = (n: number) => n;
      f.keep(identity);
      expect([f.is_kept(identity), f.is_kept((n) => n)]).toEqual([1, 0]);
      f.keep_pair((point) => point);
      let wrongCalls = 0;
      for (let round = 0; round < 200; round++) {
        expect(() => f.fire(() => ++wrongCalls)).toThrow("no longer exists");
        expect(() => f.fire_pair((point) => ({ ...point, x: ++wrongCalls }))).toThrow(/no longer exists|trapped/);
      }
      expect(wrongCalls).toBe(0);
    });

    test("buffers from another realm are taken for what they are", () => {
      const { buffer, floats, bytes } = runInNewContext(
        "({ buffer: new ArrayBuffer(8), floats: new Float32Array(2), bytes: new Uint8Array(1) })",
      );
      f.poke(buffer, () => {});
      expect(new Int32Array(buffer)[0]).toBe(1);
      expect(() => f.poke(floats, null)).toThrow("an array of int32 elements");
      compiled.writeBytes(f.shared(), bytes);
      expect(compiled.readBytes(f.shared(), 1)[0]).toBe(0);
    });
  });
}
