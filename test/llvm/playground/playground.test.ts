// Uses the built playground in Chromium, as a visitor would.
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { toFragment } from "../../../playground/src/link.ts";
import { copyWith, startPlayground, typeInto, waitForText } from "../../support/playground.ts";
import { tool } from "../../support/tools.ts";

let site: Awaited<ReturnType<typeof startPlayground>>;
let visits = [];

async function open(...args) {
  const visit = await site.open(...args);
  visits.push(visit);
  return visit;
}

beforeAll(async () => {
  site = await startPlayground();
});
afterAll(() => site?.close());
afterEach(async () => {
  const ended = visits;
  visits = [];
  for (const { page, requests, errors } of ended) {
    await page.context().close();
    expect(requests.length).toBeGreaterThan(1);
    expect(requests.filter((address) => !address.startsWith(site.home))).toEqual([]);
    expect(errors).toEqual([]);
  }
});

const texts = (page, selector) => page.locator(selector).allTextContents();
const card = (page, title) => page.locator(".card", { has: page.getByRole("heading", { name: title, exact: true }) });
const titles = (locator) => locator.locator(".span").evaluateAll((spans) => spans.map((span) => span.title));
const markedLines = (page, editor) => texts(page, `${editor} .cm-line:has(.cm-lintRange-error)`);
const compilerRequests = (requests) => requests.filter((address) => /llvm[-.]/.test(address));
const openBuilder = async () => open(site.home + (await toFragment({ tab: "builder" })));
const program = (...lines) =>
  ['import { i32, i64, Module } from "irsmith";', "const m = new Module();", ...lines].join("\n");

describe("C calls", () => {
  test("arguments and bytes stand side by side, and the copied IR is Clang's", async () => {
    const { page } = await open();
    expect(await texts(page, "#report tbody tr:first-child .kind")).toEqual(["direct", "indirect", "direct"]);
    const [linux, windows] = await card(page, "struct hit").locator(".bytes").all();
    expect(await titles(linux)).toEqual(["ok: 1 byte at 0", "padding: 7 bytes at 1", "id: 8 bytes at 8"]);
    expect(await titles(windows)).toEqual(["ok: 1 byte at 0", "padding: 3 bytes at 1", "id: 4 bytes at 4"]);

    const declarations = "struct in { char c; int i; }; struct out { short s; struct in n; }; int f(struct out o);";
    await typeInto(page, "C declarations", `${declarations} struct big { char all[1 << 30]; };`);
    await page.getByLabel("riscv64-linux-gnu").check();
    expect(await titles(card(page, "struct out").locator(".bytes").last())).toEqual([
      "s: 2 bytes at 0",
      "padding: 2 bytes at 2",
      "n.c: 1 byte at 4",
      "padding: 3 bytes at 5",
      "n.i: 4 bytes at 8",
    ]);
    expect(await card(page, "struct big").locator(".gap").first().textContent()).toContain("1,073,741,808 bytes");

    await page.selectOption("#declarations-target", "riscv64-linux-gnu");
    const copied = await copyWith(page, "#declarations-copy");
    const flags = ["--target=riscv64-linux-gnu", "-xc", "-S", "-emit-llvm", "-o", "-", "-"];
    const clang = tool("clang-22", flags, { input: `${declarations} void *use = f;` }).stdout;
    expect(copied.split("\n")).toContain(/^declare.*\)/m.exec(clang)[0]);
    tool("llvm-as-22", [], { input: copied });
  });

  test("an error shows at its line, and for its targets; markup stays text", async () => {
    const { page } = await open();
    await typeInto(page, "C declarations", "int fine(void);\n\nint broken(int a,, int b);\n");
    await page.getByRole("button", { name: "Line 3" }).click();
    expect(await markedLines(page, "#calls-editor")).toEqual(["int broken(int a,, int b);"]);
    expect(
      await page.evaluate(() => getSelection().anchorNode.parentElement.closest(".cm-line").textContent),
    ).toContain("broken");

    await typeInto(
      page,
      "C declarations",
      'int f(void) asm("<b>x</b>");\n_Static_assert(sizeof(long) == 8, "<b>y</b>");',
    );
    await waitForText(page, "#calls-problems", "Line 2");
    expect((await page.textContent("#calls-problems")).match(/\b(x86_64|arm64)-[-\w]+/g)).toEqual([
      "x86_64-pc-windows-msvc",
    ]);
    expect(await page.textContent("#report")).toContain("<b>x</b>");
    expect(await page.locator("main b").count()).toBe(0);
  });
});

describe("Builder", () => {
  test("the examples run, and the compiler loads once, at the first run, with progress", async () => {
    const { page, requests } = await openBuilder();
    await waitForText(page, "#graph svg text", "for.cond:");
    tool("llvm-as-22", [], { input: await copyWith(page, "#ir-copy") });
    expect(compilerRequests(requests)).toEqual([]);

    await Promise.all([page.locator("#progress").waitFor(), page.click("#run")]);
    await waitForText(page, "#status", "Exited with status 0");
    expect(await page.textContent("#output")).toBe("17 / 2 = 8 r 1\n17 / 3 = 5 r 2\n17 / 4 = 4 r 1\n");
    const loaded = compilerRequests(requests);
    expect(loaded.length).toBeGreaterThan(0);

    for (const [example, line] of [
      ["Loops and branches", "27 takes 111 steps"],
      ["A tiny compiler", "f(30) = 832040"],
    ]) {
      await page.selectOption("#builder-examples", example);
      await page.keyboard.press("Control+Enter");
      await waitForText(page, "#status", "Exited with status 0");
      expect(await page.textContent("#output")).toContain(line);
    }

    // Code from the manual calls `run` itself. This program never ends.
    const endless = program(
      'import { run } from "irsmith/run";',
      'const putchar = m.declare("putchar", { returns: i32, params: [i32] });',
      'm.define("main", { returns: i32 }, (b) => b.loop(() => b.call(putchar, [10])));',
      "await run(m);",
    );
    await typeInto(page, "TypeScript program", endless);
    await waitForText(page, "#ir", "@putchar");
    await waitForText(page, "#status", "Built");
    expect(await page.textContent("#output")).toBe("f(30) = 832040\n");
    await page.click("#run");
    await waitForText(page, "#output", "Further output is not shown.");
    await page.click("#stop");
    await waitForText(page, "#status", "Stopped");
    expect(compilerRequests(requests)).toEqual(loaded);
  });

  test("errors show at their line, and a loop in the code can be stopped", async () => {
    const { page } = await openBuilder();
    const faults = [
      ["const x: = 1;", "Unexpected token"],
      ["const m = 2;", "already been declared"],
      ['m.define("f", { params: [i32, i64] }, (b, x, y) => b.add(x, y));', "are i32 and i64"],
      ["missing();", "missing is not defined"],
      ['import fs from "node:fs"; fs.open();', 'cannot import "node:fs"'],
      ['import { dooble } from "irsmith"; dooble.zero();', 'Did you mean "double"'],
      ['Promise.reject(new Error("nobody waits"));', "nobody waits"],
    ];
    for (const [line, message] of faults) {
      await typeInto(page, "TypeScript program", program("interface Gone {", "}", line, "m.toString();"));
      await waitForText(page, "#builder-problems", message);
      expect(await markedLines(page, "#builder-editor")).toEqual([line]);
    }

    await typeInto(page, "TypeScript program", program('console.log("spinning");', "for (;;);"));
    await waitForText(page, "#output", "spinning");
    const [worker] = page
      .workers()
      .filter((each) => !each.url().includes("graphviz"))
      .slice(-1);
    await Promise.all([worker.waitForEvent("close"), page.click("#stop")]);
    expect(await page.textContent("#status")).toBe("Stopped");

    const misplaced = program(
      'console.log("<b>out</b>");',
      'm.define("<b>f</b>", { returns: i32, params: [i32] }, (b, x) => {',
      '  let sum; b.if(b.icmp("eq", x, 0), () => { sum = b.add(x, 1, "<b>&amp;"); }); b.ret(sum);',
      "});",
    );
    await typeInto(page, "TypeScript program", misplaced);
    await waitForText(page, "#graph svg text", '%"<b>&amp;" = add');
    expect(await page.textContent("#ir-problems")).toMatch(/^Line \d+.*dominate/);
    expect(await page.textContent("#output")).toBe("<b>out</b>\n");
    expect(await page.locator("main b").count()).toBe(0);
  });
});

test("a link restores the state, and its code waits until it is asked for", async () => {
  const { page: author } = await open();
  await typeInto(author, "C declarations", "double größe(float f); // ✓");
  await author.getByLabel("s390x-linux-gnu").check();
  await author.getByRole("tab", { name: "Builder" }).click();
  const code = program('console.log("it ran");', 'for (const name of ["a", "b"]) m.define(name, {}, () => {});');
  await typeInto(author, "TypeScript program", code);
  await author.selectOption("#graph-function", "b");
  const link = await copyWith(author, "#copy-link");
  await author.waitForURL(link);

  const { page, requests } = await open(link);
  expect((await texts(page, "#builder-editor .cm-line")).join("\n")).toBe(code);
  await page.getByRole("tab", { name: "C calls" }).click();
  await waitForText(page, "#calls-editor", "double größe(float f); // ✓");
  expect(await page.getByRole("checkbox", { checked: true }).count()).toBe(4);
  await page.getByRole("tab", { name: "Builder" }).click();
  await typeInto(page, "TypeScript program", `${code} // edited`);
  await page.waitForTimeout(1000);
  expect(requests.filter((address) => address.includes("worker"))).toEqual([]);

  await page.getByRole("button", { name: "Build it" }).click();
  await waitForText(page, "#status", "Built");
  expect(await page.textContent("#output")).toBe("it ran\n");
  expect(await page.inputValue("#graph-function")).toBe("b");

  // A link pasted over an open page does not reload it. Nor does a detour through the examples count as asking.
  await page.goto(site.home + (await toFragment({ tab: "builder", code: `${code} // another` })));
  await page.locator("#held").waitFor();
  await page.selectOption("#builder-examples", "Call C");
  await waitForText(page, "#status", "Built");
  await page.selectOption("#builder-examples", "Your own");
  expect(await page.isVisible("#held")).toBe(true);
  expect(await page.textContent("#status")).toBe("");

  for (const damaged of [
    link.slice(0, -20),
    site.home + (await toFragment({ targets: 5 })),
    site.home + (await toFragment({ code: " ".repeat(5 << 20) })),
  ]) {
    await page.goto("about:blank");
    await page.goto(damaged);
    await waitForText(page, "#bad-link", "damaged");
    await waitForText(page, "#report", "struct hit");
  }
});

test("the keyboard reaches everything, and no editor traps it", async () => {
  const { page } = await open();
  const focused = () =>
    page.evaluate(
      () => document.activeElement.ariaLabel ?? (document.activeElement.id || document.activeElement.value),
    );
  const tabThrough = async (count) => {
    const stops = [];
    for (let index = 0; index < count; index++) stops.push(await page.keyboard.press("Tab").then(focused));
    return stops;
  };
  await page.keyboard.press("Tab");
  expect(await tabThrough(4)).toEqual(["copy-link", "C example", "C declarations", "x86_64-linux-gnu"]);
  await page.keyboard.press("Space");
  expect(await texts(page, "#report .card:first-child thead th")).toEqual([
    "x86_64-pc-windows-msvc",
    "arm64-apple-macosx",
  ]);

  await page.getByRole("tab", { name: "C calls" }).press("ArrowRight");
  await waitForText(page, "#status", "Built");
  expect(await tabThrough(11)).toEqual([
    ...["copy-link", "Builder example", "run", "stop", "TypeScript program", "output"],
    ...["ir-copy", "IR of the module", "Function to draw", "graph-fit", "graph"],
  ]);
});

test("it fits a phone, in light and dark", async () => {
  const { page } = await open(site.home, { viewport: { width: 320, height: 640 } });
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  const colours = () =>
    page.evaluate(() =>
      ["backgroundColor", "color"].map((name) => Number(/\d+/.exec(getComputedStyle(document.body)[name]))),
    );
  expect(await width()).toBe(320);
  expect(
    await page.locator(".scroll").evaluateAll((all) => all.some((each) => each.scrollWidth > each.clientWidth)),
  ).toBe(false);
  await page.getByRole("tab", { name: "Builder" }).click();
  await page.locator("#graph svg").waitFor();
  expect(await width()).toBe(320);

  const [lightPage, lightText] = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  const [darkPage, darkText] = await colours();
  expect(lightPage - lightText).toBeGreaterThan(150);
  expect(darkText - darkPage).toBeGreaterThan(150);
});
