import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { manual } from "./manual.ts";

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

export default defineConfig({
  root: path("."),
  // Relative addresses let the built page be served from any folder.
  base: "./",
  plugins: [manual],
  resolve: {
    alias: [
      { find: /^irsmith$/, replacement: path("../src/index.ts") },
      { find: /^irsmith\/run$/, replacement: path("../src/run/browser.ts") },
      { find: /^irsmith\/(c|passes)$/, replacement: path("../src/$1.ts") },
    ],
  },
  optimizeDeps: {
    // Vite does not look into workers for packages, and would reload the page on meeting these.
    include: ["sucrase", "@viz-js/viz"],
    exclude: ["@yowasp/clang"],
  },
  worker: {
    format: "es",
    // Clang's package imports Node's file system, but only when it runs in Node.
    rolldownOptions: { external: ["node:fs/promises"] },
  },
  build: {
    outDir: path("../out/playground"),
    emptyOutDir: true,
    target: "es2022",
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
  },
});
