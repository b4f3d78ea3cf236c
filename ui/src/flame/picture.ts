// Lays out and draws the frames that are wide enough to see. The root is at the top.
import { drawLegend } from "../chart/axes";
import { type Box, faded, outline, type Painter } from "../chart/painter";
import { formatShare } from "../lib/format";
import { STATE_COLOURS, STATES } from "../lib/states";
import type { Palette } from "../shell/theme";
import { Kind } from "./profile";
import type { CallNode, Sums } from "./tree";

const ROW = 19;
const MARGIN = 8;
const LEGEND = 22;
const LEAST_WIDTH = 1.5;
// A taller canvas fails on a dense screen. Zooming in shows what lies deeper.
const MOST_ROWS = 400;
const MOST_ANCESTORS = 4;

/** Those of src/render/diff_flame.cpp. */
const CHANGES = {
  more: "#f08a4b",
  less: "#64a8e0",
  "within noise": "#f3ecc8",
  same: "#dedede",
};

export interface Frame extends Box {
  node: CallNode;
  /** `rest` stands for the children of `node` that are too narrow to draw. */
  role: "frame" | "ancestor" | "rest";
}

export function layOut(zoomed: CallNode, width: number): { frames: Frame[]; height: number } {
  const frames: Frame[] = [];
  let rows = 0;
  const place = (node: CallNode, role: Frame["role"], row: number, x: number, width: number) => {
    frames.push({ node, role, x, y: LEGEND + row * ROW, width, height: ROW - 1 });
    rows = Math.max(rows, row + 1);
  };
  const whole = Math.max(width - 2 * MARGIN, 1);
  const scale = whole / zoomed.total;
  const descend = (node: CallNode, row: number, x: number) => {
    place(node, "frame", row, x, node.total * scale);
    let rest = 0;
    for (const child of node.children) {
      const width = child.total * scale;
      if (width < LEAST_WIDTH || row + 1 >= MOST_ROWS) {
        rest += width;
      } else {
        descend(child, row + 1, x);
        x += width;
      }
    }
    if (rest >= 1) place(node, "rest", row + 1, x, rest);
  };
  const ancestors = zoomed.lineage.slice(0, -1);
  ancestors.splice(1, ancestors.length - MOST_ANCESTORS);
  ancestors.forEach((node, row) => place(node, "ancestor", row, MARGIN, whole));
  descend(zoomed, ancestors.length, MARGIN);
  return { frames, height: LEGEND + rows * ROW + MARGIN };
}

/** Colours with their shares. The change takes its share of a frame, as a state does. */
function bandsOf({ states, change, total }: Sums): [string, number][] {
  if (!change) return STATES.map((state) => [STATE_COLOURS[state], (states[state] ?? 0) / total]);
  const delta = change.after - change.before;
  const share = Math.min(Math.abs(delta) / total, 1);
  const kind = change.withinNoise ? "within noise" : delta > 0 ? "more" : "less";
  return [
    [CHANGES[kind], share],
    [CHANGES.same, 1 - share],
  ];
}

/** For a profile that has no states, such as one of memory. */
const tintOf = ({ kind }: CallNode): string => (kind === Kind.own ? "#e6c9a3" : "#cfc6e8");

function legendOf({ states, change, total }: Sums) {
  if (change) return Object.entries(CHANGES).map(([label, colour]) => ({ label, colour }));
  return STATES.filter((state) => states[state]).map((state) => ({
    colour: STATE_COLOURS[state],
    label: `${state} ${formatShare(states[state] ?? 0, total)}`,
  }));
}

export interface Emphasis {
  /** By name. The other frames fade. */
  matches?: Uint8Array;
  chosen?: CallNode;
}

function drawFrame(
  painter: Painter,
  palette: Palette,
  frame: Frame,
  pale: boolean,
  stateless: boolean,
): void {
  const { node, y, height } = frame;
  const width = frame.width - (frame.width > 4 ? 1 : 0.4);
  let x = frame.x;
  for (const [colour, share] of stateless ? [[tintOf(node), 1] as const] : bandsOf(node.sums)) {
    if (share > 0) painter.rect(x, y, width * share, height, pale ? faded(colour, 0.3) : colour);
    x += width * share;
  }
  if (width < 28) return;
  painter.text(node.text, frame.x + 4, y + height / 2 + 0.5, pale ? palette.muted : palette.ink, {
    size: 11,
    bold: node.kind === Kind.own,
    italic: node.kind === Kind.kernel,
    maxWidth: width - 7,
  });
}

export function drawFlames(
  painter: Painter,
  palette: Palette,
  frames: readonly Frame[],
  { matches, chosen }: Emphasis,
): void {
  const top = frames.find((frame) => frame.role === "frame");
  const sums = top?.node.lineage[0]?.sums;
  const stateless = sums !== undefined && !sums.change && sums.states.unknown === sums.total;
  if (top && !stateless) drawLegend(painter, palette, MARGIN + 4, 8, legendOf(top.node.sums));
  for (const frame of frames) {
    const { role, node, x, y, width, height } = frame;
    if (role === "rest") painter.rect(x, y, width, height, palette.border);
    else
      drawFrame(
        painter,
        palette,
        frame,
        matches ? !matches[node.name] : role === "ancestor",
        stateless,
      );
  }
  const marked = frames.find(({ node, role }) => node === chosen && role !== "rest");
  if (marked) outline(painter, marked, palette.text, { width: 1.5 });
}
