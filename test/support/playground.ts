// Builds the playground, serves it on localhost and opens it in Chromium.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { build, preview } from "vite";

const configFile = fileURLToPath(new URL("../../playground/vite.config.ts", import.meta.url));
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium(): string {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const found = candidates.find(existsSync);
  if (!found) throw new Error("chromium is not on the PATH.");
  return found;
}

export async function startPlayground() {
  const outDir = mkdtempSync(join(tmpdir(), "irsmith-playground-"));
  await build({ configFile, logLevel: "error", build: { outDir } });
  // From a folder, as a static host would serve it.
  const server = await preview({
    configFile,
    base: "/site/",
    build: { outDir },
    preview: { host: "127.0.0.1", port: 0 },
  });
  const home = server.resolvedUrls.local[0];
  const browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
  return {
    home,
    /** A fresh profile. `requests` includes those of workers. */
    async open(address = home, options: BrowserContextOptions = {}) {
      const permissions = ["clipboard-read", "clipboard-write"];
      const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, permissions, ...options });
      context.setDefaultTimeout(120_000);
      const requests: string[] = [];
      const errors: string[] = [];
      context.on("request", (request) => requests.push(request.url()));
      const page = await context.newPage();
      page.on("pageerror", (error) => errors.push(error.message));
      page.on(
        "console",
        (message) => message.text().includes("Content Security Policy") && errors.push(message.text()),
      );
      await page.goto(address);
      await page.locator("[role=tab][aria-selected=true]").waitFor();
      return { page, requests, errors };
    },
    async close() {
      await browser.close();
      await server.close();
      rmSync(outDir, { recursive: true, force: true });
    },
  };
}

/** Replaces an editor's text, as a paste would. */
export async function typeInto(page: Page, label: string, text: string): Promise<void> {
  await page.getByRole("textbox", { name: label }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function waitForText(page: Page, selector: string, hasText: string | RegExp): Promise<void> {
  await page.locator(selector, { hasText }).first().waitFor();
}

export async function copyWith(page: Page, button: string): Promise<string> {
  await page.click(button);
  await waitForText(page, button, "Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}
