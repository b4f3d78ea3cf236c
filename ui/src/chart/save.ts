// A chart as a file.
import type { Palette } from "../shell/theme";
import type { Size } from "./axes";
import { CanvasPainter, type Painter } from "./painter";
import { SvgPainter } from "./svgPainter";

export type Draw = (painter: Painter, size: Size, palette: Palette) => void;
export type Cell = string | number | boolean | null | undefined;

/** The numbers behind a chart. */
export interface Sheet {
  columns: readonly string[];
  rows: Iterable<readonly Cell[]>;
}

const ESCAPES: Record<string, string> = { "\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\" };

function tsvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = cell.replace(/[\t\n\r\\]/g, (sign) => ESCAPES[sign] ?? sign);
  // A spreadsheet would run such a name as a formula, or read on to the next quote.
  return /^\s*[=+\-@"]/.test(text) && Number.isNaN(Number(text)) ? `'${text}` : text;
}

export function tsvOf({ columns, rows }: Sheet): Blob {
  const lines = [columns, ...rows].map((row) => `${row.map(tsvCell).join("\t")}\n`);
  return new Blob(lines, { type: "text/tab-separated-values" });
}

export function paintCanvas(
  canvas: HTMLCanvasElement,
  draw: Draw,
  size: Size,
  palette: Palette,
  ratio: number,
): void {
  const [width, height] = [Math.round(size.width * ratio), Math.round(size.height * ratio)];
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
  const context = canvas.getContext("2d");
  if (!context) return;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  const painter = new CanvasPainter(context);
  painter.rect(0, 0, size.width + 1, size.height + 1, palette.surface);
  draw(painter, size, palette);
}

export function svgOf(title: string, draw: Draw, size: Size, palette: Palette): Blob {
  const painter = new SvgPainter();
  painter.rect(0, 0, size.width, size.height, palette.surface);
  draw(painter, size, palette);
  return new Blob([painter.document(title, size.width, size.height)], { type: "image/svg+xml" });
}

export function pngOf(draw: Draw, size: Size, palette: Palette): Promise<Blob> {
  const LONGEST_SIDE = 16384; // Of a canvas, in every browser.
  const canvas = document.createElement("canvas");
  const ratio = Math.min(2, LONGEST_SIDE / Math.max(size.width, size.height));
  paintCanvas(canvas, draw, size, palette, ratio);
  return new Promise((resolve, reject) => {
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("The picture is too large"))));
  });
}

export function download(title: string, extension: string, blob: Blob): void {
  const name = title.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = `dwell-${name.slice(0, 60).replace(/^-|-$/g, "")}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
