import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseC } from "../../../src/c/parse/index.ts";
import { getTarget } from "../../../src/target/target.ts";
import { compareBatch, differences, variantsOf } from "../../support/abi-oracle.ts";
import type { Sample } from "../../support/abi-prototypes.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tryTool } from "../../support/tools.ts";

const folder = new URL("../../fixtures/abi-cases/", import.meta.url);

/** Each header with its own names made unique, so that one run of Clang can take them all. */
const headers = readdirSync(folder).map((file, index) => {
  const text = readFileSync(new URL(file, folder), "utf8");
  const parsed = parseC(text, { target: "x86_64-linux-gnu" });
  const own = new Set([...parsed.functions.keys(), ...parsed.typedefs.keys(), ...parsed.tags.keys()]);
  const rename = (word: string) => (own.has(word) ? `${word}_${index}` : word);
  return { file, text: text.replace(/\w+/g, rename) };
});

/** The headers in which Clang finds no error. */
function acceptedHeaders(target: string) {
  const input = headers.map(({ file, text }) => `# 1 "${file}"\n${text}`).join("\n");
  const flags = ["-fsyntax-only", "-w", "-ferror-limit=0", "-x", "c", "-"];
  const { stderr } = tryTool(llvmTool("clang"), [`--target=${target}`, ...flags], { input });
  return headers.filter(({ file }) => !stderr.includes(`${file}:`));
}

describe.each(C_TARGETS)("%s", (name) => {
  test("agrees with Clang on every header of known pitfalls that it accepts", () => {
    const target = getTarget(name);
    // Clang accepts vectorcall here, but refuses any use of it.
    const accepted = acceptedHeaders(name).filter(({ text }) => !(/arm64ec/.test(name) && /\(vectorcall/.test(text)));
    expect(accepted.length).toBeGreaterThan(40);
    for (const { file, text } of headers.filter((header) => header.text.split("\n")[0].split(" ").includes(name))) {
      expect(accepted).toContainEqual({ file, text });
    }

    const source = accepted.map(({ text }) => text).join("\n");
    const header = parseC(source, { target });
    const calls = new Map([...source.matchAll(/\/\/ call: (\w+)\((.*)\)/g)].map(([, callee, list]) => [callee, list]));
    const samples = [...header.functions.values()].map(({ name, type }): Sample => {
      const written = calls.get(name)?.split(", ").slice(type.params.length);
      return {
        name,
        type,
        options: {
          variadicArguments: written?.map((text) => header.type(text)).filter((item) => item.kind !== "unsupported"),
        },
      };
    });
    expect(samples.filter(({ options }) => options.variadicArguments?.length).length).toBeGreaterThan(1);
    expect(differences(source, samples, target, [])).toEqual([]);
  });

  test.each(variantsOf(name))("agrees with Clang on random prototypes with options %j", (...variant) => {
    expect(compareBatch(name, variant, 11, variant.length === 1 ? 200 : 80).found).toEqual([]);
  });

  test("agrees with Clang on records that cannot be copied", () => {
    expect(compareBatch(name, [{}], 12, 60, true).found).toEqual([]);
  });
});

test("the comparison notices a wrong prototype", () => {
  const target = getTarget("x86_64-linux-gnu");
  const { type } = parseC("void f(unsigned char);", { target }).functions.get("f");
  expect(differences("void f(signed char);", [{ name: "f", type, options: {} }], target, [])).toHaveLength(2);
});
