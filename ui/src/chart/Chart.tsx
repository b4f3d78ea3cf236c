// The frame of every chart: its title, its canvas, the pointer, and saving as SVG, PNG and TSV.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Popover } from "../parts/Controls";
import { Icon } from "../parts/Icon";
import { usePalette } from "../shell/theme";
import type { Size } from "./axes";
import { download, type Draw, paintCanvas, pngOf, type Sheet, svgOf, tsvOf } from "./save";
import { type Gestures, PointerLayer } from "./PointerLayer";
import "./chart.css";

export interface ChartProps extends Gestures {
  /** Also names the saved files. */
  title: string;
  /** A few words beside the title: what it shows, or what a click does. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  /** In pixels. Without it, the chart fills its flex parent. */
  height?: number;
  /** Called on every render of the parent, and to save. Moving the pointer does not call it. */
  draw: Draw;
  /** All that `draw` depends on. With it, a render that changes none of them draws nothing. */
  drawnFrom?: readonly unknown[];
  sheet: () => Sheet | Promise<Sheet>;
  /** What SVG and PNG files show, if that is more than the part in sight. */
  whole?: (size: Size) => { size: Size; draw: Draw };
  onResize?: (size: Size) => void;
  /** For keys, the wheel and gestures of the chart's own. They go on the element that has the focus. */
  events?: JSX.HTMLAttributes<HTMLDivElement>;
  /** Laid over the canvas. */
  children?: ComponentChildren;
  footer?: ComponentChildren;
}

interface SaveMenuProps {
  title: string;
  picture: () => { size: Size; draw: Draw };
  sheet: () => Sheet | Promise<Sheet>;
}

/** Every Chart has one. A table whose cells make a picture can have one too. */
export function SaveMenu({ title, picture, sheet }: SaveMenuProps) {
  const palette = usePalette();
  const [failure, setFailure] = useState("");
  const makers = {
    svg: ({ draw, size } = picture()) => svgOf(title, draw, size, palette),
    png: ({ draw, size } = picture()) => pngOf(draw, size, palette),
    tsv: async () => tsvOf(await sheet()),
  };
  const save = async (kind: keyof typeof makers, close: () => void) => {
    try {
      download(title, kind, await makers[kind]());
      setFailure("");
      close();
    } catch (error) {
      setFailure(error instanceof Error ? error.message : String(error));
    }
  };
  return (
    <Popover align="right" label={[<Icon key="" name="save" />, "Save"]}>
      {(close) => (
        <div class="menu">
          {(["svg", "png", "tsv"] as const).map((kind) => (
            <button key={kind} onClick={() => void save(kind, close)}>
              {kind.toUpperCase()}
            </button>
          ))}
          {failure && <p role="alert">{failure}</p>}
        </div>
      )}
    </Popover>
  );
}

export function Chart(props: ChartProps) {
  const palette = usePalette();
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<unknown[]>([]);
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  const onResize = useRef(props.onResize);
  onResize.current = props.onResize;
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const measure = () => {
      const measured = { width: element.clientWidth, height: element.clientHeight };
      setSize(measured);
      onResize.current?.(measured);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!canvas.current || size.width === 0) return;
    const inputs = [size, palette, devicePixelRatio, ...(props.drawnFrom ?? [{}])];
    if (inputs.every((input, i) => input === drawn.current[i])) return;
    drawn.current = inputs;
    paintCanvas(canvas.current, props.draw, size, palette, devicePixelRatio);
  });
  return (
    <section class={`card chart ${props.height ? "" : "grows"}`} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <span class="note">{props.note}</span>
        {props.tools}
        <SaveMenu
          title={props.title}
          picture={() => props.whole?.(size) ?? { size, draw: props.draw }}
          sheet={props.sheet}
        />
      </header>
      <div ref={frame} class="plot" style={{ height: props.height }} {...props.events}>
        <canvas ref={canvas} role="img" aria-label={props.title} style={{ ...size }} />
        <PointerLayer gestures={props} size={size} />
        {props.children}
      </div>
      {props.footer}
    </section>
  );
}
