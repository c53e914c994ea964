import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (file: string): string => fileURLToPath(new URL(`src/${file}`, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^irsmith$/, replacement: source("index.ts") },
      { find: /^irsmith\/(c|passes|run)$/, replacement: source("$1.ts") },
    ],
  },
  test: {
    // The library has no global settings, so test files can share one copy of it and load far faster.
    isolate: false,
    env: { IRSMITH_CACHE: fileURLToPath(new URL("node_modules/.cache/irsmith", import.meta.url)) },
    maxWorkers: "100%",
    projects: [
      {
        extends: true,
        test: { name: "core", include: ["test/**/*.test.ts"], exclude: ["test/llvm/**"], testTimeout: 90_000 },
      },
      {
        extends: true,
        test: { name: "llvm", include: ["test/llvm/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 300_000 },
      },
    ],
  },
});
