import type { BuildOptions } from "esbuild";

export const SETTINGS: BuildOptions = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
};
