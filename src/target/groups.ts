// The targets that can call C, sorted for a menu.
import { getTarget, targetNames } from "./target.ts";
import type { OperatingSystem } from "./triple.ts";

const HEADINGS: Record<OperatingSystem, string> = {
  linux: "Linux",
  macos: "Apple",
  ios: "Apple",
  windows: "Windows",
  freebsd: "FreeBSD",
  wasi: "WebAssembly",
  emscripten: "WebAssembly",
  none: "Bare metal",
  uefi: "Bare metal",
  cuda: "GPU and BPF",
  other: "Other",
};

function headingOf(name: string): string {
  const { os, environment, family } = getTarget(name);
  if (environment === "android") return "Android";
  if (family === "wasm") return HEADINGS.wasi;
  return family === "bpf" ? HEADINGS.cuda : HEADINGS[os];
}

const C_TARGETS = targetNames.filter((name) => getTarget(name).supportsC);
const ORDER = ["Linux", "Apple", "Windows", "Android", "FreeBSD", "WebAssembly", "Bare metal", "GPU and BPF"];

/** The names of the targets under each heading. */
export const TARGET_GROUPS: Readonly<Record<string, readonly string[]>> = Object.fromEntries(
  ORDER.map((heading) => [heading, C_TARGETS.filter((name) => headingOf(name) === heading)]),
);
