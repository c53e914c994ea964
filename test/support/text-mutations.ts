// Seeded mutations of source text. Most swap whole tokens, so that they get past the lexer.
/** Numbers from 0 up to 1, from a linear congruential generator. */
function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

const EXTREMES = [
  "0",
  "-1",
  "1",
  "4294967295",
  "4294967296",
  "18446744073709551616",
  "9".repeat(400),
  '""',
  "null",
  "void",
  "label",
  "token",
  "metadata",
];

export function* mutationsOf(text: string, seed: number, count: number): Generator<string> {
  const random = seededRandom(seed);
  const below = (bound: number) => Math.floor(random() * bound);
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  const tokens = text.replace(/^;.*/gm, "").match(/\s*(?:c?"[^"]*"|[%@!#$]?[-\w.]+:?|\S)/g) ?? [];
  const shapeOf = (token: string) =>
    token
      .trim()
      .replace(/[a-z_]+/gi, "a")
      .replace(/\d+/g, "0");
  const alike = new Map<string, string[]>();
  for (const token of tokens) alike.set(shapeOf(token), [...(alike.get(shapeOf(token)) ?? []), token]);

  const edits: ((mutant: string[], at: number) => unknown)[] = [
    (mutant, at) => mutant.splice(at, 1 + below(3)),
    (mutant, at) => mutant.splice(at, 0, ` ${pick(tokens)} `),
    (mutant, at) => mutant.splice(at, 1, ` ${pick(EXTREMES)}`),
    (mutant, at) => mutant.splice(at, 1, ` ${pick(alike.get(shapeOf(mutant[at])) ?? tokens)}`),
    (mutant, at) => mutant.splice(at, 1, ` ${pick(alike.get(shapeOf(mutant[at])) ?? tokens)}`),
    (mutant, at) => mutant.splice(below(mutant.length), 0, ...mutant.slice(at, at + below(12))),
    (mutant, at) => mutant.splice(at, 1, mutant[at].slice(0, -1) + String.fromCharCode(below(256))),
  ];
  for (let made = 0; made < count; made++) {
    const mutant = [...tokens];
    do pick(edits)(mutant, below(mutant.length));
    while (random() < 0.2);
    yield (random() < 0.03 ? mutant.slice(0, below(mutant.length)) : mutant).join("");
  }
}
