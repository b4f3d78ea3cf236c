// Hovering, clicking and dragging over a chart. It has its own state, so the canvas is left alone.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Size } from "./axes";
import type { Box } from "./painter";
import { clamp } from "./scale";

export interface Point {
  x: number;
  y: number;
}

export interface Hover {
  tip?: ComponentChildren;
  /** Gets an outline. */
  box?: Box;
  clickable?: boolean;
}

export interface Gestures {
  hover?: (at: Point, size: Size) => Hover | undefined;
  onPick?: (at: Point, size: Size, event: MouseEvent) => void;
  /** A drag, shown as a band along `brush` or as a rectangle. */
  onBrush?: (box: Box, size: Size) => void;
  brush?: "x" | "y" | "xy";
}

const LEAST_DRAG = 4;

function Tooltip({ at, children }: { at: Point; children: ComponentChildren }) {
  const tip = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = tip.current;
    const origin = element?.parentElement?.getBoundingClientRect();
    if (!element || !origin) return;
    const [x, y] = [origin.x + at.x, origin.y + at.y];
    const fitsBelow = y + element.offsetHeight + 24 < innerHeight;
    element.style.left = `${clamp(x + 14, 4, innerWidth - element.offsetWidth - 8)}px`;
    element.style.top = `${fitsBelow ? y + 18 : Math.max(y - element.offsetHeight - 12, 4)}px`;
  });
  return (
    <div ref={tip} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}

function dragged(from: Point, to: Point, size: Size, brush = "x"): Box | undefined {
  const [alongX, alongY] = [brush.includes("x"), brush.includes("y")];
  const [width, height] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
  if (Math.max(alongX ? width : 0, alongY ? height : 0) < LEAST_DRAG) return undefined;
  return {
    x: alongX ? Math.min(from.x, to.x) : 0,
    y: alongY ? Math.min(from.y, to.y) : 0,
    width: alongX ? width : size.width,
    height: alongY ? height : size.height,
  };
}

const placed = ({ x, y, width, height }: Box) => ({ left: x, top: y, width, height });

export function PointerLayer({ gestures, size }: { gestures: Gestures; size: Size }) {
  const [at, setAt] = useState<Point>();
  const start = useRef<Point>();
  const pointOf = (event: MouseEvent): Point => {
    const origin = (event.currentTarget as Element).getBoundingClientRect();
    return {
      x: clamp(event.clientX - origin.x, 0, size.width),
      y: clamp(event.clientY - origin.y, 0, size.height),
    };
  };
  const onPointerUp = (event: PointerEvent) => {
    const [from, to] = [start.current, pointOf(event)];
    start.current = undefined;
    setAt(to);
    if (!from) return;
    const box = dragged(from, to, size, gestures.brush);
    if (box && gestures.onBrush) gestures.onBrush(box, size);
    else if (!dragged(from, to, size, "xy")) gestures.onPick?.(to, size, event);
  };
  const band =
    gestures.onBrush && start.current && at && dragged(start.current, at, size, gestures.brush);
  const hover = at && !band ? gestures.hover?.(at, size) : undefined;
  return (
    <div
      class="pointer"
      style={{ cursor: hover?.clickable ? "pointer" : gestures.onBrush && "crosshair" }}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        start.current = pointOf(event);
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => setAt(pointOf(event))}
      onPointerUp={onPointerUp}
      onPointerCancel={() => (start.current = undefined)}
      onPointerLeave={() => setAt(undefined)}
    >
      {band && <div class="band" style={placed(band)} />}
      {hover?.box && <div class="hovered" style={placed(hover.box)} />}
      {at && hover?.tip && <Tooltip at={at}>{hover.tip}</Tooltip>}
    </div>
  );
}
