// The answer of api/locks/wakes, and its picture: wakers to the left of those that they woke.
import { type Box, outline, type Painter } from "../../chart/painter";
import { formatCompact, formatDuration } from "../../lib/format";
import type { Palette } from "../../shell/theme";

export interface Edge {
  edge_id: number;
  parent_edge_id: number | null;
  waker: string | null;
  waker_tid: number | null;
  woken: string;
  woken_tid: number;
  woken_thread_id: number;
  ts: number;
  count: number;
  mean_delay_ns: number | null;
  max_delay_ns: number | null;
  lock: string;
  stranded: number;
}

export interface Wakes {
  wakes: number;
  edge_count: number;
  edges: Edge[];
}

export interface WakeNode extends Box {
  label: string;
  /** What woke it. A root has neither. */
  edge?: Edge;
  parent?: WakeNode;
}

const [BOX_WIDTH, BOX_HEIGHT, LINK_WIDTH, PITCH, MARGIN] = [150, 20, 136, 26, 12];

export const wakerOf = ({ waker, waker_tid }: Edge): string =>
  waker === null ? "[not recorded]" : `${waker} ${waker_tid}`;
export const wokenOf = ({ woken, woken_tid }: Edge): string => `${woken} ${woken_tid}`;

/** A chain that is too long for the width goes on at the left margin. */
export function layOutWakes(edges: readonly Edge[], width: number) {
  const deepest = Math.max(
    Math.floor((width - 2 * MARGIN - BOX_WIDTH) / (BOX_WIDTH + LINK_WIDTH)),
    1,
  );
  const children = new Map<number | null, Edge[]>(edges.map(({ edge_id }) => [edge_id, []]));
  const roots = new Map<string, Edge[]>();
  const addRoot = (label: string, more: Edge[]) =>
    roots.set(label, [...(roots.get(label) ?? []), ...more]);
  for (const edge of edges) {
    const siblings = children.get(edge.parent_edge_id);
    if (siblings) siblings.push(edge);
    else addRoot(wakerOf(edge), [edge]);
  }

  const nodes: WakeNode[] = [];
  let rows = 0;
  const place = (label: string, below: Edge[], depth: number, edge?: Edge, parent?: WakeNode) => {
    const goesOn = depth === deepest && below.length > 0;
    const [x, y] = [MARGIN + depth * (BOX_WIDTH + LINK_WIDTH), MARGIN / 2 + rows * PITCH];
    const node = {
      x,
      y,
      width: BOX_WIDTH,
      height: BOX_HEIGHT,
      label: goesOn ? `${label} …` : label,
      edge,
      parent,
    };
    nodes.push(node);
    if (goesOn) addRoot(`… ${label}`, below);
    if (goesOn || below.length === 0) rows++;
    else
      for (const next of below)
        place(wokenOf(next), children.get(next.edge_id) ?? [], depth + 1, next, node);
  };
  for (const [label, below] of roots) {
    roots.delete(label);
    place(label, below, 0);
  }
  return { nodes, height: rows * PITCH + MARGIN };
}

export function drawWakes(painter: Painter, palette: Palette, nodes: readonly WakeNode[]): void {
  const most = Math.max(2, ...nodes.map(({ edge }) => edge?.count ?? 0));
  for (const node of nodes) {
    const { x, y, width, height, label, edge, parent } = node;
    const middle = y + height / 2;
    const colour = edge?.stranded ? palette.danger : palette.series[0]!;
    if (edge && parent) {
      const [left, from] = [parent.x + parent.width, parent.y + height / 2];
      const stroke = { width: 1 + (2 * Math.log(edge.count)) / Math.log(most) };
      painter.line([left, from, left + 10, from, left + 10, middle], palette.muted);
      painter.line([left + 10, middle, x - 6, middle], colour, stroke);
      painter.polygon([x - 7, middle - 4, x, middle, x - 7, middle + 4], colour);
      const delay = edge.mean_delay_ns === null ? "" : ` · ${formatDuration(edge.mean_delay_ns)}`;
      const text = `${edge.stranded ? "! " : ""}${formatCompact(edge.count)}×${delay}`;
      painter.text(text, left + 16, middle - 8, edge.stranded ? colour : palette.muted, {
        size: 11,
      });
    }
    painter.rect(x, y, width, height, edge ? palette.raised : palette.highlight);
    outline(painter, node, palette.border);
    painter.text(label, x + 6, middle, palette.text, { maxWidth: width - 10, bold: !edge });
  }
}
