// The figures for each name, and the longest events.
import { formatCount, formatDuration, formatTime } from "../../lib/format";
import { Card, Swatch, Toggle } from "../../parts/Controls";
import { Empty } from "../../parts/Status";
import { type Column, durationColumn, Table } from "../../parts/Table";
import { follow, go, useParams } from "../../shell/location";
import { usePalette } from "../../shell/theme";
import { bandPatch, eventHref, KINDS, type Outlier, type Shown, type Summary } from "./api";
import { nameColour } from "./TimeChart";

const VISIBLE_ROWS = 7;

export function Names({ shown: { data, kind } }: { shown: Shown }) {
  const { name } = useParams();
  const palette = usePalette();
  const columns: Column<Summary>[] = [
    {
      title: KINDS[kind].by,
      value: (row) => row.name,
      cell: (row) => (
        <span title={row.name}>
          <Swatch colour={nameColour(data, row.name, palette)} /> {row.name || "all"}
        </span>
      ),
    },
    {
      title: "Count",
      numeric: true,
      value: (row) => row.count,
      cell: (row) => formatCount(row.count),
    },
    durationColumn("Total", (row) => row.count * row.mean),
    durationColumn("Median", (row) => row.percentiles[0]!),
    durationColumn("p99", (row) => row.percentiles[2]!),
    durationColumn("Longest", (row) => row.most),
  ];
  const title = `By ${KINDS[kind].by.toLowerCase()}`;
  return (
    <Card title={title} note="A row narrows the charts to it.">
      <Table
        label={title}
        columns={columns}
        rows={data.names}
        visibleRows={VISIBLE_ROWS}
        isSelected={(row) => row.name === name}
        onOpen={(row) => go({ name: row.name === name ? undefined : row.name, ...bandPatch() })}
      />
    </Card>
  );
}

export function Outliers({ shown }: { shown: Shown }) {
  const { data, kind, band, placeOf } = shown;
  const idle = useParams().idle === "1";
  const columns: Column<Outlier>[] = [
    {
      ...durationColumn("Length", (row) => row.dur),
      width: "92px",
      cell: (row) => (
        <a
          href={eventHref(shown, row)}
          tabIndex={-1}
          title={row.unfinished ? "It had not ended" : undefined}
        >
          {row.unfinished && "≥ "}
          {formatDuration(row.dur)}
        </a>
      ),
    },
    {
      title: "At",
      numeric: true,
      width: "84px",
      value: (row) => row.ts,
      cell: (row) => formatTime(row.ts, row.ts < 1e9 ? 1e5 : 1e6),
    },
    {
      title: KINDS[kind].by,
      width: "minmax(90px, 0.7fr)",
      value: (row) => data.sources[row.source]!.name,
    },
    { title: data.has_threads ? "Thread" : "Where", value: placeOf },
  ];
  if (data.outliers.some((row) => row.function))
    columns.push({ title: "In", value: (row) => row.function });
  return (
    <Card
      title={band ? "Longest in the band" : "Longest"}
      note="A row opens the timeline there."
      tools={
        data.has_idle && (
          <Toggle
            label="Waits for work"
            hint="List also the waits of threads that had nothing to do"
            checked={idle}
            onChange={(on) => go({ idle: on })}
          />
        )
      }
    >
      {data.outliers.length === 0 ? (
        <Empty title={data.has_idle && !idle ? "None, other than waits for work" : "None"} />
      ) : (
        <Table
          label="Longest"
          columns={columns}
          rows={data.outliers}
          visibleRows={VISIBLE_ROWS}
          onOpen={(row) => follow(eventHref(shown, row))}
        />
      )}
    </Card>
  );
}
