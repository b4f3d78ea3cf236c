// The wheel and dragging.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Size } from "../../chart/axes";
import type { Point } from "../../chart/PointerLayer";
import { clamp, type Span } from "../../chart/scale";
import { heightOf } from "./rows";
import { geometryOf, OVERVIEW_HEIGHT, type Scene } from "./scene";
import { shifted, zoomed } from "./viewport";

export interface Controls {
  show: (view: Span) => void;
  scrollTo: (top: number) => void;
  selectRange: (range: Span) => void;
}

interface Drag {
  from: Point;
  does: "pan" | "range" | "overview";
  view: Span;
  scroll: number;
  moved?: boolean;
}

const LEAST_DRAG = 4;
const PIXELS_TO_DOUBLE = 240;
const LINE_PIXELS = 30;

function pointOf(event: MouseEvent): Point {
  const origin = (event.currentTarget as Element).getBoundingClientRect();
  return { x: event.clientX - origin.x, y: event.clientY - origin.y };
}

/** `range` is that being dragged out, and `pointer` gives the time under the pointer. */
export function useGestures(scene: Scene, size: Size, controls: Controls) {
  const drag = useRef<Drag>();
  const pointerX = useRef<number>();
  const [range, setRange] = useState<Span>();
  const { area, x, whole } = geometryOf(scene, size);
  const within = (pixel: number) => clamp(pixel, area.x, area.x + area.width);
  const perPixel = (view: Span) => (view[1] - view[0]) / area.width;

  const follow = ({ from, does, view, scroll }: Drag, to: Point) => {
    const [left, right] = [within(Math.min(from.x, to.x)), within(Math.max(from.x, to.x))];
    if (does === "range")
      return setRange([Math.round(x.invert(left)), Math.round(x.invert(right))]);
    if (does === "overview") return controls.show([whole.invert(left), whole.invert(right)]);
    controls.show(shifted(view, (from.x - to.x) * perPixel(view)));
    controls.scrollTo(scroll + from.y - to.y);
  };

  const events: JSX.HTMLAttributes<HTMLDivElement> = {
    tabIndex: 0,
    onWheel(event) {
      event.preventDefault();
      const at = pointOf(event);
      const unit = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
      const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
      const scrolls = at.y >= area.y && heightOf(scene.rows) > area.height;
      if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
        controls.show(shifted(scene.view, (dx || dy) * perPixel(scene.view)));
      } else if (scrolls && !event.ctrlKey && !event.metaKey) {
        controls.scrollTo(scene.scroll + dy);
      } else {
        controls.show(zoomed(scene.view, 2 ** (dy / PIXELS_TO_DOUBLE), x.invert(within(at.x))));
      }
    },
    onPointerDown(event) {
      const from = pointOf(event);
      if (event.button !== 0 || from.x > area.x + area.width) return;
      const selects = event.shiftKey || from.y < area.y;
      const does = from.y < OVERVIEW_HEIGHT ? "overview" : selects ? "range" : "pan";
      drag.current = { from, does, view: scene.view, scroll: scene.scroll };
    },
    onPointerMove(event) {
      const to = pointOf(event);
      pointerX.current = to.x >= area.x ? to.x : undefined;
      if (!drag.current) return;
      const { from } = drag.current;
      drag.current.moved ||= Math.hypot(to.x - from.x, to.y - from.y) >= LEAST_DRAG;
      if (drag.current.moved) follow(drag.current, to);
    },
    onPointerUp() {
      const { does, moved, from } = drag.current ?? {};
      if (does === "overview" && from && !moved) {
        const middle = (scene.view[0] + scene.view[1]) / 2;
        controls.show(shifted(scene.view, whole.invert(from.x) - middle));
      }
      if (range && range[1] > range[0]) controls.selectRange(range);
      drag.current = undefined;
      setRange(undefined);
    },
    onPointerCancel() {
      drag.current = undefined;
      setRange(undefined);
    },
    onPointerLeave: () => (pointerX.current = undefined),
  };
  const pointer = () => (pointerX.current === undefined ? undefined : x.invert(pointerX.current));
  return { events, range, pointer };
}
