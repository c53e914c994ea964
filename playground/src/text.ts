/** An amount with its noun, as in "1 byte" and "4,096 bytes". */
export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}
