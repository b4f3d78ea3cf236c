// Charts draw through this interface, so the same code fills a canvas and writes an SVG file.

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Stroke {
  width?: number;
  dash?: readonly number[];
}

export interface TextStyle {
  align?: "left" | "center" | "right";
  /** In pixels; 12 by default. */
  size?: number;
  bold?: boolean;
  italic?: boolean;
  /** Longer text is cut, and ends in an ellipsis. */
  maxWidth?: number;
}

/** Coordinates are CSS pixels. Colours are #rrggbb or #rrggbbaa. Points are x, y, x, y… */
export interface Painter {
  rect(x: number, y: number, width: number, height: number, colour: string): void;
  line(points: ArrayLike<number>, colour: string, stroke?: Stroke): void;
  polygon(points: ArrayLike<number>, colour: string): void;
  circle(x: number, y: number, radius: number, colour: string): void;
  /** `y` is the middle of the line. */
  text(text: string, x: number, y: number, colour: string, style?: TextStyle): void;
  clip(box: Box, draw: () => void): void;
}

export const FONT_FAMILY = 'system-ui, "DejaVu Sans", sans-serif';

const fontOf = ({ italic, bold, size = 12 }: TextStyle): string =>
  `${italic ? "italic " : ""}${bold ? "600 " : ""}${size}px ${FONT_FAMILY}`;

const ruler = document.createElement("canvas").getContext("2d");
let rulerFont = "";

export function textWidth(text: string, style: TextStyle = {}): number {
  if (!ruler) return text.length * 7;
  const font = fontOf(style);
  if (font !== rulerFont) ruler.font = rulerFont = font;
  return ruler.measureText(text).width;
}

/** As much of the text as `style.maxWidth` holds. */
export function fitted(text: string, style: TextStyle): string {
  const most = style.maxWidth;
  if (most === undefined) return text;
  // No letter is under 2 pixels wide, and C++ names run to thousands of them.
  let shown = text.slice(0, Math.max(most / 2, 0));
  let width = textWidth(shown, style);
  if (width <= most && shown === text) return text;
  let length = shown.length;
  do {
    length = Math.min(length - 1, Math.floor((length * most) / width));
    if (!(length >= 2)) return "";
    shown = `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
    width = textWidth(shown, style);
  } while (width > most);
  return shown;
}

/** The colour, which must be #rrggbb, with an opacity from 0 to 1. */
export function faded(colour: string, opacity: number): string {
  const alpha = Math.round(Math.min(Math.max(opacity, 0), 1) * 255);
  return colour.slice(0, 7) + alpha.toString(16).padStart(2, "0");
}

export function outline(painter: Painter, box: Box, colour: string, stroke?: Stroke): void {
  const { x, y } = box;
  const [right, bottom] = [x + box.width, y + box.height];
  painter.line([x, y, right, y, right, bottom, x, bottom, x, y], colour, stroke);
}

export class CanvasPainter implements Painter {
  // Setting either on the context parses it, which costs more than drawing a small rectangle.
  private colour = "";
  private font = "";

  constructor(private readonly context: CanvasRenderingContext2D) {
    context.textBaseline = "middle";
    context.lineJoin = "round";
  }

  rect(x: number, y: number, width: number, height: number, colour: string): void {
    this.fillWith(colour).fillRect(x, y, width, height);
  }

  line(points: ArrayLike<number>, colour: string, { width = 1, dash = [] }: Stroke = {}): void {
    this.trace(points);
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.setLineDash([...dash]);
    this.context.stroke();
  }

  polygon(points: ArrayLike<number>, colour: string): void {
    this.trace(points);
    this.fillWith(colour).fill();
  }

  circle(x: number, y: number, radius: number, colour: string): void {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.fillWith(colour).fill();
  }

  text(text: string, x: number, y: number, colour: string, style: TextStyle = {}): void {
    const font = fontOf(style);
    if (font !== this.font) this.context.font = this.font = font;
    this.context.textAlign = style.align ?? "left";
    this.fillWith(colour).fillText(fitted(text, style), x, y);
  }

  clip({ x, y, width, height }: Box, draw: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    draw();
    this.context.restore();
    this.colour = this.font = "";
  }

  private fillWith(colour: string): CanvasRenderingContext2D {
    if (colour !== this.colour) this.context.fillStyle = this.colour = colour;
    return this.context;
  }

  private trace(points: ArrayLike<number>): void {
    this.context.beginPath();
    for (let i = 0; i + 1 < points.length; i += 2) this.context.lineTo(points[i]!, points[i + 1]!);
  }
}
