// What tells this irsmith from any other, whatever their version numbers. The build replaces this file with the result;
// only code that runs from the source works it out here.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { lazy } from "../../support/lazy.ts";

export const sourceDigest = lazy((): string => {
  const folder = new URL("../../", import.meta.url);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const name of files.sort()) hash.update(readFileSync(new URL(name, folder)));
  return hash.digest("hex");
});
