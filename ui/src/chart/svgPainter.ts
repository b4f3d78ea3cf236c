import {
  type Box,
  fitted,
  FONT_FAMILY,
  type Painter,
  type Stroke,
  type TextStyle,
} from "./painter";

type Attributes = Record<string, string | number | undefined>;

// XML has no way to write most control characters, not even as references.
const escaped = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

const rounded = (value: number): number => Math.round(value * 100) / 100;
const listed = (points: ArrayLike<number>): string => Array.from(points, rounded).join(" ");

function element(name: string, attributes: Attributes, content = ""): string {
  const spelt = Object.entries(attributes).map(([key, value]) => {
    if (value === undefined) return "";
    return ` ${key}="${typeof value === "number" ? rounded(value) : escaped(value)}"`;
  });
  return `<${name}${spelt.join("")}${content ? `>${content}</${name}>` : "/>"}\n`;
}

// Editors of SVG do not all read #rrggbbaa.
function paint(property: "fill" | "stroke", colour: string): Attributes {
  if (!/^#\w{8}$/.test(colour)) return { [property]: colour };
  const opacity = parseInt(colour.slice(7), 16) / 255;
  return { [property]: colour.slice(0, 7), [`${property}-opacity`]: opacity };
}

export class SvgPainter implements Painter {
  private body = "";
  private clips = 0;

  rect(x: number, y: number, width: number, height: number, colour: string): void {
    const box = { x: Math.min(x, x + width), y: Math.min(y, y + height) };
    const size = { width: Math.abs(width), height: Math.abs(height) };
    this.body += element("rect", { ...box, ...size, ...paint("fill", colour) });
  }

  line(points: ArrayLike<number>, colour: string, { width, dash }: Stroke = {}): void {
    this.body += element("polyline", {
      points: listed(points),
      fill: "none",
      ...paint("stroke", colour),
      "stroke-width": width,
      "stroke-dasharray": dash?.join(" "),
    });
  }

  polygon(points: ArrayLike<number>, colour: string): void {
    this.body += element("polygon", { points: listed(points), ...paint("fill", colour) });
  }

  circle(cx: number, cy: number, r: number, colour: string): void {
    this.body += element("circle", { cx, cy, r, ...paint("fill", colour) });
  }

  text(text: string, x: number, y: number, colour: string, style: TextStyle = {}): void {
    const shown = fitted(text, style);
    if (!shown) return;
    const attributes = {
      x,
      y: y + (style.size ?? 12) / 3,
      ...paint("fill", colour),
      "text-anchor": { left: undefined, center: "middle", right: "end" }[style.align ?? "left"],
      "font-size": style.size,
      "font-weight": style.bold ? 600 : undefined,
      "font-style": style.italic ? "italic" : undefined,
    };
    const whole = shown === text ? "" : `<title>${escaped(text)}</title>`;
    this.body += element("text", attributes, whole + escaped(shown));
  }

  clip({ x, y, width, height }: Box, draw: () => void): void {
    const id = `clip${this.clips++}`;
    this.body += element("clipPath", { id }, element("rect", { x, y, width, height }));
    this.body += `<g clip-path="url(#${id})">\n`;
    draw();
    this.body += "</g>\n";
  }

  document(title: string, width: number, height: number): string {
    const attributes = {
      xmlns: "http://www.w3.org/2000/svg",
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "font-family": FONT_FAMILY,
      "font-size": 12,
      "stroke-linejoin": "round",
    };
    return element("svg", attributes, element("title", {}, escaped(title)) + this.body);
  }
}
