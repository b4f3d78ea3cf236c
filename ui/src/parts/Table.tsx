// A table that sorts, is worked by keys, and draws only the rows in sight, so any number will do.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { formatDuration } from "../lib/format";
import "./table.css";

export interface Column<Row> {
  title: string;
  hint?: string;
  /** What it sorts by, and shows unless there is `cell`. Without it, the column does not sort. */
  value?: (row: Row) => string | number | null | undefined;
  cell?: (row: Row) => ComponentChildren;
  /** Aligned to the right, and sorted with the greatest first. */
  numeric?: boolean;
  /** A CSS grid track. By default 96px if numeric, else an even share of the rest. */
  width?: string;
}

export function durationColumn<Row>(
  title: string,
  value: (row: Row) => number | null,
): Column<Row> {
  const cell = (row: Row) => {
    const ns = value(row);
    return ns === null ? "" : formatDuration(ns);
  };
  return { title, numeric: true, width: "80px", value, cell };
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  /** How many rows show before it scrolls. Without it, the table fills its flex parent. */
  visibleRows?: number;
  /** A click or Enter. */
  onOpen?: (row: Row) => void;
  /** The arrow keys moved to a row. */
  onMove?: (row: Row) => void;
  /** Another key, on the current row. */
  onKey?: (event: KeyboardEvent, row: Row) => void;
  isSelected?: (row: Row) => boolean;
}

const ROW_HEIGHT = 26;
const SPARE_ROWS = 10;

interface Order {
  column: number;
  sign: number;
}

function sorted<Row>(rows: readonly Row[], value: Column<Row>["value"], sign: number) {
  if (!value) return rows;
  const collator = new Intl.Collator(undefined, { numeric: true });
  return [...rows].sort((first, second) => {
    const [a, b] = [value(first) ?? -Infinity, value(second) ?? -Infinity];
    if (typeof a === "string" || typeof b === "string")
      return sign * collator.compare(`${a}`, `${b}`);
    return a === b ? 0 : sign * (a - b);
  });
}

function Head<Row>(props: {
  columns: readonly Column<Row>[];
  order?: Order;
  onOrder: (order: Order) => void;
}) {
  return (
    <div class="row head" role="row">
      {props.columns.map(({ title, hint, value, numeric }, column) => {
        const sign = props.order?.column === column ? props.order.sign : 0;
        const sort = () => props.onOrder({ column, sign: -sign || (numeric ? -1 : 1) });
        return (
          <div
            key={column}
            role="columnheader"
            class={numeric ? "numeric" : ""}
            title={hint}
            aria-sort={sign ? (sign > 0 ? "ascending" : "descending") : undefined}
          >
            {value ? <button onClick={sort}>{title}</button> : title}
          </div>
        );
      })}
    </div>
  );
}

function cellOf<Row>({ cell, value, numeric }: Column<Row>, row: Row, key: number) {
  const content = cell ? cell(row) : value?.(row);
  const title = !numeric && typeof content === "string" ? content : undefined;
  return (
    <div key={key} role="gridcell" class={numeric ? "numeric" : ""} title={title}>
      {content}
    </div>
  );
}

export function Table<Row>(props: TableProps<Row>) {
  const { columns, visibleRows, onOpen, isSelected } = props;
  const [order, setOrder] = useState<Order>();
  const [top, setTop] = useState(0);
  const [cursor, setCursor] = useState(-1);
  const box = useRef<HTMLDivElement>(null);
  const value = order && columns[order.column]?.value;
  const rows = useMemo(
    () => sorted(props.rows, value, order?.sign ?? 1),
    // Callers write their columns in place, so `value` is a new function each time.
    // eslint-disable-next-line react-hooks/exhaustive-deps
    [props.rows, order],
  );
  const selected = isSelected ? rows.findIndex(isSelected) : -1;
  useLayoutEffect(() => setCursor((old) => (selected < 0 ? old : selected)), [selected]);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element || cursor < 0) return;
    const least = (cursor + 2) * ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop, least), cursor * ROW_HEIGHT);
  }, [cursor]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== box.current || event.altKey) return;
    const all = rows.length;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: all, Home: -all };
    const step = steps[event.key as keyof typeof steps] as number | undefined;
    const index = Math.min(Math.max(cursor + (step ?? 0), 0), all - 1);
    const row = rows[index];
    if (row === undefined) return;
    if (step === undefined && event.key !== "Enter") return props.onKey?.(event, row);
    event.preventDefault();
    setCursor(index);
    (step === undefined ? onOpen : props.onMove)?.(row);
  };

  const count = (visibleRows ?? Math.ceil(innerHeight / ROW_HEIGHT)) + 2 * SPARE_ROWS;
  const first = Math.max(
    Math.min(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, rows.length - count),
    0,
  );
  const tracks = columns.map(
    (each) => each.width ?? (each.numeric ? "96px" : "minmax(120px, 1fr)"),
  );
  return (
    <div
      ref={box}
      class={`table ${onOpen ? "opens" : ""} ${visibleRows ? "" : "grows"}`}
      role="grid"
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      tabIndex={0}
      style={{
        "--tracks": tracks.join(" "),
        maxHeight: visibleRows && (visibleRows + 1) * ROW_HEIGHT,
      }}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <Head columns={columns} order={order} onOrder={setOrder} />
      <div
        role="rowgroup"
        style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}
      >
        {rows.slice(first, first + count).map((row, offset) => (
          <div
            key={first + offset}
            class={`row ${first + offset === cursor ? "cursor" : ""}`}
            role="row"
            aria-rowindex={first + offset + 2}
            aria-selected={isSelected?.(row)}
            onClick={(event) => {
              if ((event.target as Element).closest("a, button")) return;
              setCursor(first + offset);
              onOpen?.(row);
            }}
          >
            {columns.map((column, key) => cellOf(column, row, key))}
          </div>
        ))}
      </div>
    </div>
  );
}
