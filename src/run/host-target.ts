import { existsSync } from "node:fs";
import { findTarget, type Target } from "../target/target.ts";

const ARCHITECTURES: Partial<Record<string, string>> = {
  x64: "x86_64",
  ia32: "i686",
  arm64: "aarch64",
  arm: "armv7",
  ppc64: "powerpc64le",
  loong64: "loongarch64",
};

/** The target that this machine is, if irsmith supports it. No tool is asked. */
export function hostTarget(): Target | undefined {
  const arch = ARCHITECTURES[process.arch] ?? process.arch;
  if (process.platform === "darwin") return findTarget(`${arch}-apple-macosx`);
  if (process.platform === "win32") return findTarget(`${arch}-pc-windows-msvc`);
  if (process.platform === "freebsd") return findTarget(`${arch}-unknown-freebsd`);
  if (process.platform === "android") return findTarget(`${arch}-linux-android`);
  if (process.platform !== "linux") return undefined;
  const library = existsSync("/etc/alpine-release") ? "musl" : "gnu";
  return findTarget(`${arch}-linux-${library}${arch === "armv7" ? "eabihf" : ""}`);
}
