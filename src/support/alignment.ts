/** Rounds `value` up to a multiple of `align`. */
export function alignTo(value: number, align: number): number {
  return Math.ceil(value / align) * align;
}
