// Each part asks for its own answer, so the quick ones show while the findings are worked out.
import { type Answer, useApi } from "../../api/useApi";
import { counted, formatDuration } from "../../lib/format";
import { STATE_COLOURS } from "../../lib/states";
import { Card, Swatch } from "../../parts/Controls";
import { Await } from "../../parts/Status";
import { type Column, Table } from "../../parts/Table";
import { ActivityStrip } from "../../recording/ActivityStrip";
import { useRecording, useSelection, useWeights } from "../../recording/recording";
import { follow, href } from "../../shell/location";
import { Caveats } from "./Caveats";
import { Findings } from "./Findings";
import type { Place, Summary } from "./summary";
import { Threads } from "./Threads";
import "./overview.css";

function Origin() {
  const { meta, path, duration, threads, processes, trace } = useRecording();
  const facts = [
    meta.source_format,
    duration > 0 && formatDuration(duration),
    counted(threads, "thread") +
      (processes > 0 ? ` in ${counted(processes, "process", "processes")}` : ""),
    meta.backend &&
      `${meta.backend} backend${Number(meta.frequency) ? ` at ${meta.frequency} Hz` : ""}`,
    trace && `trace of ${counted(Number(meta.cpus), "CPU")}`,
  ];
  return (
    <div class="origin">
      <h1 class="ellipsis" title={meta.target}>
        {meta.target || path}
      </h1>
      <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

function Places({ title, places, note }: { title: string; places: Place[]; note?: string }) {
  const { format, isWall } = useWeights();
  const columns: Column<Place>[] = [
    {
      title: "Total",
      numeric: true,
      width: "96px",
      cell: (place) => format(place.ns ?? place.weight ?? 0),
    },
    {
      title: "Function",
      cell: ({ function: name, callee, state, source }) => (
        <span title={[state, name, source].filter(Boolean).join("\n")}>
          {isWall && <Swatch colour={STATE_COLOURS[state]} />} <b>{name}</b>
          {callee && <span class="muted"> → {callee}</span>}
        </span>
      ),
    },
    { title: "Threads", width: "130px", cell: (place) => place.thread_names },
  ];
  const open = (place: Place) => follow(href("flame", { focus: place.function }));
  if (places.length === 0) return null;
  return (
    <Card title={title} note={note}>
      <Table label={title} columns={columns} rows={places} visibleRows={12} onOpen={open} />
    </Card>
  );
}

function Heaviest({ answer }: { answer: Answer<Summary> }) {
  const { name, isWall } = useWeights();
  if (!answer.data) return null;
  const { running, waiting = [], idle } = answer.data.report;
  const folded = idle?.ns ? `Without ${counted(idle.threads, "thread")} waiting for work` : "";
  return (
    <Await answer={answer}>
      {() => (
        <div class="columns">
          <Places
            title={isWall ? "Where it ran" : `Heaviest functions, by ${name}`}
            places={running}
          />
          <Places title="Where it waited" places={waiting} note={folded} />
        </div>
      )}
    </Await>
  );
}

export function OverviewView() {
  const { params, states } = useSelection();
  const { isWall } = useWeights();
  const answer = useApi<Summary>("summary", params);
  // Findings weigh the states against each other, so they always see all of them.
  const ofAllStates = useApi<Summary>(states.length > 0 ? "summary" : undefined, {
    ...params,
    states: undefined,
  });
  return (
    <div class="page">
      <Origin />
      <Caveats summary={answer.data} />
      <ActivityStrip height={104} />
      {(isWall || !answer.data) && (
        <Card
          title="Findings"
          note={`By thread time lost${states.length > 0 ? ", in all states" : ""}`}
        >
          <Await
            answer={states.length > 0 ? ofAllStates : answer}
            label="Looking for what cost the most time"
          >
            {(summary) => <Findings summary={summary} />}
          </Await>
        </Card>
      )}
      <Heaviest answer={answer} />
      <Threads />
    </div>
  );
}
