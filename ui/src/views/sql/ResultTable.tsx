// A query's rows. One that has `ts` leads to the timeline.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/client";
import { useApi } from "../../api/useApi";
import { type Cell, download, type Sheet, tsvOf } from "../../chart/save";
import { counted, formatCount, formatDuration } from "../../lib/format";
import { Card, Toggle } from "../../parts/Controls";
import { Icon } from "../../parts/Icon";
import { type Column, Table } from "../../parts/Table";
import { type Thread, timelineHref } from "../../recording/recording";
import { follow, go, type Patch, useParams } from "../../shell/location";
import { formatQuantity, type ResultColumn, type Rows, textOf, type Value } from "./api";

const MOST_SAVED = 1_000_000;

export function sheetOf({ columns, rows }: Rows): Sheet {
  const cell = (value: Value): Cell => (Array.isArray(value) ? textOf(value) : value);
  return { columns: columns.map(({ name }) => name), rows: rows.map((row) => row.map(cell)) };
}

function linker(columns: readonly ResultColumn[], threads: readonly Thread[]) {
  const names = columns.map(({ name }) => name.toLowerCase());
  if (!names.includes("ts")) return undefined;
  return (row: Value[]) => {
    const number = (name: string) => {
      const value = row[names.indexOf(name)];
      return typeof value === "number" ? Math.round(value) : undefined;
    };
    const [at, tid, device] = [number("ts"), number("tid"), row[names.indexOf("device")]];
    if (at === undefined) return undefined;
    const event = { at, dur: number("dur") };
    if (typeof device === "string") return timelineHref({ ...event, device });
    const byTid = threads.filter((thread) => thread.tid === tid);
    const thread = number("thread_id") ?? (byTid.length === 1 ? byTid[0]?.thread_id : undefined);
    return timelineHref({
      ...event,
      thread,
      cpu: thread === undefined ? number("cpu") : undefined,
    });
  };
}

function shown(value: Value, { unit, name }: ResultColumn, raw: boolean): string {
  if (typeof value !== "number" || raw) return textOf(value);
  if (unit === "time") return `${(value / 1e9).toFixed(6)} s`;
  if (unit !== "none" && unit !== "count") return formatQuantity(value, unit);
  if (!Number.isInteger(value)) return String(Number(value.toPrecision(6)));
  return /id$|^ret$|address|arg/i.test(name) ? String(value) : formatCount(value);
}

function widthOf(result: Rows, index: number, text: (row: Value[]) => string): string {
  const lengths = result.rows.slice(0, 200).map((row) => text(row).length);
  const letters = Math.max(result.columns[index]!.name.length + 1, ...lengths);
  const pixels = Math.round(letters * 8 + 20);
  return letters > 50 ? `minmax(320px, ${pixels}px)` : `${pixels}px`;
}

interface ResultProps {
  result: Rows;
  /** Of the call that gave it. */
  params: Patch;
  tools: ComponentChildren;
}

export function ResultTable({ result, params, tools }: ResultProps) {
  const raw = useParams().raw === "1";
  const [saving, setSaving] = useState<string>();
  const threads = useApi<{ threads: Thread[] }>("threads").data?.threads ?? [];
  const link = linker(result.columns, threads);
  const columns = result.columns.map((column, index): Column<Value[]> => {
    const text = (row: Value[]) => shown(row[index] ?? null, column, raw);
    return {
      title: column.name,
      hint: column.type,
      numeric: column.numeric,
      width: widthOf(result, index, text),
      value: (row) =>
        row[index] === null ? null : column.numeric ? Number(row[index]) : text(row),
      cell(row) {
        if (row[index] === null) return <span class="muted">NULL</span>;
        const address = column.name.toLowerCase() === "ts" && link?.(row);
        return address ? (
          <a href={address} tabIndex={-1}>
            {text(row)}
          </a>
        ) : (
          text(row)
        );
      },
    };
  });
  const save = async () => {
    try {
      setSaving(result.more ? "Fetching all rows…" : undefined);
      const all = result.more ? await call<Rows>("sql", { ...params, limit: MOST_SAVED }) : result;
      download("query", "tsv", tsvOf(sheetOf(all)));
      setSaving(
        all.more ? `Saved the first ${formatCount(MOST_SAVED)}; dwell sql gives all.` : undefined,
      );
    } catch (error) {
      setSaving(`Not saved: ${error instanceof Error ? error.message : String(error)}`);
    }
  };
  const open = (row: Value[]) => {
    const address = link?.(row);
    if (address) follow(address);
  };
  const size = `${result.more ? "The first " : ""}${counted(result.rows.length, "row")}`;
  return (
    <Card
      title="Result"
      note={
        saving ??
        `${size} in ${formatDuration(result.ns)}.${link ? " A row opens the timeline." : ""}`
      }
      tools={
        <>
          <Toggle label="Plain numbers" checked={raw} onChange={(on) => go({ raw: on })} />
          {tools}
          <button class="quiet" onClick={() => void save()}>
            <Icon name="save" />
            Save TSV
          </button>
        </>
      }
    >
      <Table label="Rows" columns={columns} rows={result.rows} onOpen={link && open} />
    </Card>
  );
}
