import { readdirSync, readFileSync } from "node:fs";

const FOLDER = new URL("../fixtures/verify/", import.meta.url);

/**
 * The small modules in fixtures/verify. Each follows a line `;; error: words`, `;; warning: words` or `;; ok: title`,
 * where the words are part of the message. Text after `;; common` is added to each later module of its file.
 */
export function verifierCases() {
  return readdirSync(FOLDER).flatMap((file) => {
    let common = "";
    const parts = readFileSync(new URL(file, FOLDER), "utf8").split(/^;; /m).slice(1);
    return parts.flatMap((part, index) => {
      const [, verdict, words, text] = /^(\w+)(?:: (.*))?\n([\s\S]*)$/.exec(part);
      if (verdict !== "common")
        return [{ title: `${file} ${index + 1}: ${verdict}: ${words}`, verdict, words, text: text + common }];
      common = text;
      return [];
    });
  });
}
