// Uses the built playground in Chromium, as a visitor would.

import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { toFragment } from "../../../playground/src/link.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { copyWith, startPlayground, typeInto, waitForText } from "../../support/playground.ts";
import { tool, tryTool } from "../../support/tools.ts";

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
    const clang = tool(llvmTool("clang"), flags, { input: `${declarations} void *use = f;` }).stdout;
    expect(copied).toContain(/^declare.*\)/m.exec(clang)[0]);
    tool(llvmTool("llvm-as"), [], { input: copied });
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
    tool(llvmTool("llvm-as"), [], { input: await copyWith(page, "#ir-copy") });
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
    const mistakes = [
      ["const x: = 1;", "Unexpected token"],
      ["const m = 2;", "already been declared"],
      ['m.define("f", { params: [i32, i64] }, (b, x, y) => b.add(x, y));', "are i32 and i64"],
      ["missing();", "missing is not defined"],
      ['import fs from "node:fs"; fs.open();', 'cannot import "node:fs"'],
      ['import { dooble } from "irsmith"; dooble.zero();', 'Did you mean "double"'],
      ['Promise.reject(new Error("nobody waits"));', "nobody waits"],
    ];
    for (const [line, message] of mistakes) {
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

const textOf = async (page, editor) => (await texts(page, `${editor} .cm-line`)).join("\n");

describe("real C", () => {
  const clean = "struct packet { unsigned char bytes[12]; unsigned size; };\nint send_packet(struct packet p);\n";
  const header = `\uFEFF/* packet.h */\r
#ifndef PACKET_H\r
#define PACKET_H\r
#include <stdint.h>\r
#define PACKET_BYTES (4 * 3)\r
#ifdef __cplusplus\r
extern "C" {\r
#endif\r
struct packet { uint8_t bytes[PACKET_BYTES]; uint32_t size; };\r
int send_packet(struct packet p);\r
#ifdef __cplusplus\r
}\r
#endif\r
#endif\r
`;

  test("an ordinary header gives what its clean text gives, and another include is explained", async () => {
    const results = [];
    for (const text of [clean, header]) {
      const { page } = await open();
      await typeInto(page, "C declarations", text);
      await waitForText(page, "#report", "send_packet");
      const ir = await copyWith(page, "#declarations-copy");
      results.push([ir, await texts(page, ".location"), await page.textContent("#calls-problems")]);
    }
    expect(results[1]).toEqual(results[0]);
    const { page } = visits[0];
    await typeInto(page, "C declarations", `int a;\n#include <stdio.h>\n${clean}`);
    await waitForText(page, "#calls-problems", /^Line 2.*<stdio.h>.*paste/i);
  });

  test("bodies become IR, and a static function is explained", async () => {
    const { page } = await open();
    await typeInto(page, "C declarations", "static int one(void) { return 1; }\nint main(void) { return one() + 41; }");
    await waitForText(page, "#report", /one is static/);
    expect(tryTool(llvmTool("lli"), [], { input: await copyWith(page, "#declarations-copy") }).status).toBe(42);
  });

  test("small bit-fields can be read, and stack arguments have offsets", async () => {
    const { page } = await open();
    const eight = "long, ".repeat(8);
    const text = `struct flags { unsigned is_visible : 1, mode : 3; };\nvoid f(${eight}char a, short b);`;
    await typeInto(page, "C declarations", text);
    await waitForText(page, ".bit-row", "mode: 3 bits in byte 0");
    const cells = await page
      .locator(".bit-row")
      .nth(1)
      .locator("i")
      .evaluateAll((all) => all.map((i) => i.className));
    expect(cells).toEqual(["", "set", "set", "set", "", "", "", ""]);
    const onApple = await texts(page, '.card:first-child [data-target="arm64-apple-macosx"] .location');
    expect(onApple.slice(8).map((place) => place.trim())).toEqual(["stack+0", "stack+2"]);
  });

  test("a missing semicolon is put on its line, and the last text's IR is not copied", async () => {
    const { page } = await open();
    await typeInto(page, "C declarations", "int first(void)\n\nint second(void);\n");
    await page.click("#declarations-copy");
    await waitForText(page, "#declarations-copy", "Nothing to copy");
    await typeInto(page, "C declarations", "struct s {\n  int a\n  int b;\n};");
    await waitForText(page, "#calls-problems", "Line 2");
  });

  test("targets are grouped, and the manual is a link away", async () => {
    const { page } = await open();
    expect(await page.getByRole("checkbox").count()).toBe(38);
    expect(await page.getByRole("group", { name: "Apple" }).getByLabel("arm64-apple-ios").count()).toBe(1);
    await page.goto(new URL(await page.getByRole("link", { name: "Manual" }).getAttribute("href"), site.home).href);
    await page
      .getByRole("link", { name: /tutorial/i })
      .first()
      .click();
    await waitForText(page, "pre", 'from "irsmith"');
  });
});

describe("the user's text", () => {
  test.each([
    ["builder", "TypeScript program", "Loops and branches"],
    ["calls", "C declarations", "Out of registers"],
  ])("survives an edited example and a reload in %s", async (tab, label, example) => {
    const { page } = await open(site.home + (await toFragment({ tab })));
    await typeInto(page, label, "// mine");
    await page.selectOption(`#${tab}-examples`, example);
    await page.getByRole("textbox", { name: label }).pressSequentially("x");
    const edited = await textOf(page, `#${tab}-editor`);
    for (let round = 0; round < 2; round++) {
      await page.selectOption(`#${tab}-examples`, "Your own");
      expect(await textOf(page, `#${tab}-editor`)).toBe("// mine");
      await page.selectOption(`#${tab}-examples`, `${example}, edited`);
      expect(await textOf(page, `#${tab}-editor`)).toBe(edited);
      await page.reload();
    }
  });

  test("building one link does not let another's code run", async () => {
    const linkTo = async (code) => site.home + (await toFragment({ tab: "builder", code }));
    const { page } = await open(await linkTo(program('console.log("first");')));
    await page.goto(await linkTo(program('console.log("second");')));
    await waitForText(page, "#builder-editor", "second");
    await page.click("#build");
    await waitForText(page, "#output", "second");
    await page.selectOption("#builder-examples", "From a link");
    expect(await textOf(page, "#builder-editor")).toContain("first");
    expect([await page.isVisible("#held"), await page.textContent("#status")]).toEqual([true, ""]);
  });

  test("a link made by the released page opens, and a damaged link's banner closes", async () => {
    const { page } = await open(
      `${site.home}#state=eJwtykEKwkAMRuGryL9SSEFwZbyGO3GRtuM4EDIlSaEg3l0o7h4f74OUEYxJVAOEuUwqLtm6BRjarR4iu5f5uLedbiCkeC0Z4Aficj1vgzZbt6HaCsK4vIriSWh-3z_w3wjVZXmDge8PozknwA`,
    );
    await waitForText(page, "#report", "long stored(long n)");
    expect(await texts(page, "#report thead th")).toEqual(["s390x-linux-gnu", "bpfel"]);
    await page.goto(`${site.home}#state=cut`);
    await page.getByRole("button", { name: "Close" }).click();
    expect(await page.isVisible("#bad-link")).toBe(false);
  });
});

describe("what the builder shows", () => {
  test("a missing parenthesis in a body is put on its own line", async () => {
    const { page } = await openBuilder();
    for (const broken of [
      "  const y = b.add(x, 1;",
      "  const y = b.add(x, 1",
      "  b.if(b.icmp('eq', x, 0), () => b.ret(x);",
    ]) {
      const body = ['m.define("f", { returns: i32, params: [i32] }, (b, x) => {', "  b.add(x, 2);", broken];
      await typeInto(page, "TypeScript program", program());
      await waitForText(page, "#status", "Built");
      await typeInto(page, "TypeScript program", program(...body, "  b.ret(x);", "});"));
      await waitForText(page, "#builder-problems", "Line");
      expect(await markedLines(page, "#builder-editor")).toEqual([broken]);
    }
  });

  test("nothing old passes for current", async () => {
    const { page } = await openBuilder();
    await waitForText(page, "#status", "Built");
    await typeInto(page, "TypeScript program", program("missing();"));
    await waitForText(page, "#status", "Failed");
    await page.click("#ir-copy");
    await waitForText(page, "#ir-copy", "Nothing to copy");

    await typeInto(page, "TypeScript program", program('console.log("spinning");', "for (;;);"));
    await waitForText(page, "#output", "spinning");
    await page.click("#stop");
    expect([await page.textContent("#builder-problems"), await textOf(page, "#ir")]).toEqual(["", ""]);

    const invalid = 'export default parseModule("define i32 @f() {\\n %a = add i32 %a, 1\\n ret i32 %a\\n}");';
    await typeInto(page, "TypeScript program", `import { parseModule } from "irsmith";\n${invalid}`);
    await waitForText(page, "#status", "The IR is not valid");
  });

  test("a run's timers end with it, and output needs no newline", async () => {
    const { page } = await openBuilder();
    const main = (body) => `m.define("main", { returns: i32 }, (b) => { ${body} });`;
    await typeInto(
      page,
      "TypeScript program",
      program('setInterval(() => console.log("tick"), 10);', main("b.ret(0);")),
    );
    await page.click("#run");
    await waitForText(page, "#status", "Exited with status 0");
    const prompt = program(
      'import { ptr } from "irsmith";',
      "await new Promise((resolve) => setTimeout(resolve, 200));",
      'const putchar = m.declare("putchar", { returns: i32, params: [i32] });',
      'const fflush = m.declare("fflush", { returns: i32, params: [ptr] });',
      main("b.call(putchar, [62]); b.call(fflush, [ptr.null()]); b.loop(() => {});"),
    );
    await typeInto(page, "TypeScript program", prompt);
    await page.click("#run");
    await waitForText(page, "#output", ">");
    expect(await page.textContent("#output")).toBe(">");
  });
});
