// Finding the dot that the pointer means.
import type { Box } from "./painter";
import type { Point } from "./PointerLayer";

const REACH = 12;

export function nearest<T>(
  items: readonly T[],
  placeOf: (item: T) => Point,
  at: Point,
): T | undefined {
  let best: T | undefined;
  let least = REACH ** 2;
  for (const item of items) {
    const { x, y } = placeOf(item);
    const distance = (x - at.x) ** 2 + (y - at.y) ** 2;
    if (distance < least) [best, least] = [item, distance];
  }
  return best;
}

export const boxAround = ({ x, y }: Point): Box => ({ x: x - 6, y: y - 6, width: 12, height: 12 });
