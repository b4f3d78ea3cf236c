// The whole picture: the overview strip, the axis, the rows and the legend.
import { drawLegend, type Size } from "../../chart/axes";
import { faded, outline, type Painter, textWidth } from "../../chart/painter";
import { formatDuration, formatTime } from "../../lib/format";
import { STATES } from "../../lib/states";
import type { Palette } from "../../shell/theme";
import { familyOf } from "./answers";
import { CALL_COLOUR, FAILED_COLOUR, OTHER_TASK_COLOUR, stateColour } from "./colours";
import { type Canvas, ceilingOf, drawLane, edgesOf, formatLevel } from "./drawLane";
import { drawOverlays } from "./drawOverlays";
import type { Row } from "./rows";
import { geometryOf, OVERVIEW_HEIGHT, pixelsOf, type Scene } from "./scene";

const SMALL = { size: 11 };
const TICK_SPACING = 110;

function drawOverview({ painter, palette, scene, geometry }: Canvas): void {
  const { area, whole } = geometry;
  const height = OVERVIEW_HEIGHT;
  painter.rect(area.x, 0, area.width, height, palette.raised);
  const step = area.width / scene.overview.length;
  const skyline = scene.overview.flatMap((level, i) => {
    const y = height * (1 - level);
    return [area.x + i * step, y, area.x + (i + 1) * step, y];
  });
  const floor = [area.x + area.width, height, area.x, height];
  painter.polygon([...skyline, ...floor], faded(palette.muted, 0.45));
  const x = whole(scene.view[0]);
  const box = { x, y: 0.5, width: Math.max(whole(scene.view[1]) - x, 1), height: height - 1 };
  painter.rect(box.x, 0, box.width, height, palette.highlight);
  outline(painter, box, palette.accent);
  const text = `All ${formatDuration(scene.tracks.duration)}`;
  painter.text(text, area.x - 8, height / 2, palette.muted, { ...SMALL, align: "right" });
}

function drawAxis({ painter, palette, scene, geometry }: Canvas): void {
  const { area, x } = geometry;
  const ticks = x.ticks(TICK_SPACING);
  const step = (ticks[1] ?? scene.view[1]) - (ticks[0] ?? scene.view[0]);
  const y = area.y - 10;
  for (const tick of ticks) {
    const [at, label] = [Math.round(x(tick)), formatTime(tick, step)];
    painter.rect(at, area.y - 17, 1, 17, palette.border);
    painter.rect(at, area.y, 1, area.height, palette.grid);
    if (at + textWidth(label, SMALL) < area.x + area.width) {
      painter.text(label, at + 4, y, palette.muted, SMALL);
    }
  }
  const shown = `${formatDuration(scene.view[1] - scene.view[0])} in sight`;
  painter.text(shown, area.x - 8, y, palette.muted, { ...SMALL, align: "right" });
}

function drawHeading({ painter, palette, geometry }: Canvas, row: Row): void {
  const { area } = geometry;
  const y = geometry.yOf(row) + row.height / 2;
  painter.rect(0, geometry.yOf(row), area.x + area.width, row.height, palette.raised);
  if (row.fold?.open) painter.polygon([9, y - 2, 17, y - 2, 13, y + 3], palette.muted);
  else if (row.fold) painter.polygon([11, y - 4, 16, y, 11, y + 4], palette.muted);
  const [left, style] = [row.fold ? 22 : 12, { bold: true, maxWidth: 400 }];
  painter.text(row.label, left, y, palette.text, style);
  const after = left + Math.min(textWidth(row.label, style), style.maxWidth) + 10;
  painter.text(row.note, after, y, palette.muted, SMALL);
}

function drawLabel({ painter, palette, scene, geometry }: Canvas, row: Row): void {
  const { area } = geometry;
  const top = geometry.yOf(row);
  const selected = row.strips.some(({ lane }) => lane === scene.found?.event.lane);
  if (selected) painter.rect(0, top, area.x, row.height, palette.highlight);
  const name = row.strips[0]?.lane ?? "";
  const lane = scene.lanes?.lanes[name];
  const family = familyOf(name);
  const note = lane?.mean ? formatLevel(family, ceilingOf(scene, family, lane)) : row.note;
  const maxWidth = area.x - 26 - textWidth(note, SMALL);
  painter.text(row.label, 12, top + 10, palette.text, { maxWidth, bold: selected });
  painter.text(note, area.x - 8, top + 10, palette.muted, { ...SMALL, align: "right" });
  if (row.text) painter.text(row.text, area.x + 4, top + 10, palette.muted, SMALL);
  painter.rect(0, top + row.height - 1, area.x + area.width, 1, palette.grid);
}

/** The time outside the shared selection is veiled. */
function drawRange({ painter, palette, scene, geometry }: Canvas): void {
  if (!scene.range) return;
  const { area } = geometry;
  const [from, to] = scene.range;
  const [x, width] = pixelsOf(geometry, from, to - from);
  const [y, height, right] = [OVERVIEW_HEIGHT, area.y + area.height, area.x + area.width];
  painter.clip({ x: area.x, y, width: area.width, height: height - y }, () => {
    const veil = faded(palette.page, 0.6);
    painter.rect(area.x, area.y, Math.min(x, right) - area.x, height, veil);
    painter.rect(x + width, area.y, Math.max(right - x - width, 0), height, veil);
    painter.rect(x, y, width, area.y - y, palette.highlight);
    for (const edge of width > 0 ? [x, x + width] : [])
      painter.rect(edge, y, 1, height, palette.accent);
  });
}

function legendOf({ palette, scene }: Canvas) {
  const { tracks } = scene;
  const seen = new Set<string>(["running", "runnable", "sleeping"]);
  for (const lane of Object.values(scene.lanes?.lanes ?? {})) {
    for (const [, , shade] of lane?.events ?? []) seen.add(lane?.shades?.[shade] ?? "");
    lane?.shares?.forEach((digits, shade) => digits && seen.add(lane.shades?.[shade] ?? ""));
  }
  const entries = STATES.filter((state) => seen.has(state)).map((state) => ({
    colour: stateColour(state, palette),
    label: state === "running" && !tracks.traced ? "sample" : state,
  })) as { colour: string; label: string }[];
  if (tracks.calls) entries.push({ colour: CALL_COLOUR, label: "system call or interrupt" });
  if (tracks.hits) entries.push({ colour: palette.accent, label: "tracepoint" });
  if (seen.has("failed")) entries.push({ colour: FAILED_COLOUR, label: "failed call" });
  if (seen.has("other")) entries.push({ colour: OTHER_TASK_COLOUR, label: "other task" });
  return entries;
}

export function drawScene(scene: Scene, painter: Painter, size: Size, palette: Palette): void {
  const geometry = geometryOf(scene, size);
  const { area, visible } = geometry;
  const on = { painter, palette, scene, geometry };
  const edges = scene.lanes ? edgesOf(geometry, scene.lanes) : [];
  const rowsBox = { ...area, x: 0, width: area.x + area.width };
  drawOverview(on);
  drawAxis(on);
  painter.clip(rowsBox, () => {
    for (const row of visible) if (!row.heading) drawLabel(on, row);
  });
  painter.clip(area, () => {
    for (const row of visible) {
      for (const { lane, y, height } of row.strips) {
        drawLane(on, edges, lane, geometry.yOf(row) + y, height);
      }
    }
  });
  drawRange(on);
  painter.clip(rowsBox, () => {
    for (const row of visible) if (row.heading) drawHeading(on, row);
  });
  painter.clip(area, () => drawOverlays(on));
  for (const y of [area.y - 1, area.y + area.height]) {
    painter.rect(0, y, size.width, 1, palette.border);
  }
  drawLegend(painter, palette, 12, size.height - 11, legendOf(on));
  const marks = [
    Object.values(scene.lanes?.lanes ?? {}).some((lane) => lane?.outliers?.length) && "▾ outlier",
    scene.lanes?.gaps.length && "hatched: events were lost",
    !scene.tracks.traced && "blank: running, or in waits too short to be recorded",
  ];
  const style = { ...SMALL, align: "right" } as const;
  const text = marks.filter(Boolean).join("  ·  ");
  painter.text(text, size.width - 12, size.height - 11, palette.muted, style);
}
