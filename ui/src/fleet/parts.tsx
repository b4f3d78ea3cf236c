// What the fleet's views share.
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import type { Answer } from "../api/useApi";
import { counted, formatCount } from "../lib/format";
import { STATE_COLOURS } from "../lib/states";
import { Swatch, Toggle } from "../parts/Controls";
import { Await, Empty } from "../parts/Status";
import type { Column } from "../parts/Table";
import { go, useParams } from "../shell/location";
import type { Stack, Subject } from "./answers";
import { ALL_TIME, formatLength, formatMoment, LabelsContext, usePeriod } from "./scope";

interface SelectProps {
  label: string;
  value: string;
  /** Each is a value and its title. A value from the URL is offered even if it is none of them. */
  options: readonly (readonly [string, string])[];
  onChange: (value: string) => void;
}

export function Select({ label, value, options, onChange }: SelectProps) {
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {all.map(([each, title]) => (
        <option key={each} value={each}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** Edits the parameter `by`. */
export function SplitChoice() {
  const keys = useContext(LabelsContext)?.labels.map(({ key }) => [key, `By ${key}`] as const);
  const { by = "" } = useParams();
  return (
    <Select
      label="Split"
      value={by}
      options={[["", "Not split"], ...(keys ?? [])]}
      onChange={(key) => go({ by: key, zoom: undefined })}
    />
  );
}

export function IdleToggle() {
  const { idle } = useParams();
  return (
    <Toggle
      label="Idle threads"
      hint="Include the waits for work"
      checked={Boolean(idle)}
      onChange={(on) => go({ idle: on })}
    />
  );
}

export function Coverage({ subject }: { subject: Subject }) {
  const { hosts, from, to, observed_ns, losses } = subject;
  return (
    <span class="muted">
      {counted(hosts, "host")}, {formatMoment(from ?? 0)} to {formatMoment(to ?? 0)};{" "}
      {formatLength(observed_ns)} watched
      {losses.map(({ cause, count }) => (
        <span key={cause} class="warning">{` · Lost: ${cause}: ${formatCount(count)}`}</span>
      ))}
    </span>
  );
}

function NoUploads() {
  const { match } = useParams();
  if (usePeriod().chosen === ALL_TIME && !match) {
    return (
      <Empty
        title="The server has no uploads yet"
        command={`dwell agent -a --server ${location.origin}`}
      >
        An agent's first comes after a minute. dwell push sends a file.
      </Empty>
    );
  }
  return (
    <Empty title="No upload matches">
      <button onClick={() => go({ since: ALL_TIME, match: undefined })}>
        Show all that is kept
      </button>
    </Empty>
  );
}

/** As Await, for an answer that may be about no host at all. */
export function AwaitFleet<T extends Subject>(props: {
  answer: Answer<T>;
  label: string;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <Await answer={props.answer} label={props.label}>
      {(data) => (data.hosts > 0 || "waits" in data ? props.children(data) : <NoUploads />)}
    </Await>
  );
}

export const keyOf = ({ stack, state }: Stack): string => `${stack}-${state}`;

export function stackColumn<Row extends Stack>(): Column<Row> {
  return {
    title: "Stack",
    hint: "Innermost function first",
    width: "minmax(200px, 1fr)",
    value: (row) => row.summary.join(" "),
    cell: (row) => (
      <span title={`${row.state}: ${row.summary.join(" ← ")}`}>
        <Swatch colour={STATE_COLOURS[row.state]} /> {row.summary[0]}
        <span class="muted">{row.summary.slice(1).map((name) => ` ← ${name}`)}</span>
      </span>
    ),
  };
}

export function amountColumn<Row>(
  title: string,
  value: (row: Row) => number | null,
  format = formatLength,
  width = "72px",
): Column<Row> {
  const cell = (row: Row) => {
    const amount = value(row);
    return amount === null ? "" : format(amount);
  };
  return { title, numeric: true, width, value, cell };
}

export function Frames({ title, frames }: { title: string; frames: readonly string[] }) {
  return (
    <section class="frames" aria-label={title} tabIndex={0}>
      <h3>{title}</h3>
      <ol class="mono">
        {[...frames].reverse().map((name, depth) => (
          <li key={depth} class={`ellipsis ${name.endsWith("_[k]") ? "muted" : ""}`} title={name}>
            {name}
          </li>
        ))}
      </ol>
    </section>
  );
}
