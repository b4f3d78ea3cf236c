// Single long waits. The URL holds the chosen one (wait), and any one stack that is listed (stack).
import { useState } from "preact/hooks";
import { request } from "../api/client";
import { download } from "../chart/save";
import { Card } from "../parts/Controls";
import { Icon } from "../parts/Icon";
import { Empty, Failure } from "../parts/Status";
import { type Column, Table } from "../parts/Table";
import { amend, go, useParams } from "../shell/location";
import { WAKERS } from "../lib/wakers";
import type { Subject, Wait } from "./answers";
import { amountColumn, AwaitFleet, Coverage, Frames, stackColumn } from "./parts";
import { formatLength, formatMoment, useFleet } from "./scope";

function wakerOf({ waker, ended }: Wait): string {
  if (!waker) return ended ? "not known" : "nothing yet";
  return waker.thread === undefined
    ? (WAKERS[waker.kind] ?? waker.kind)
    : `${waker.thread} ${waker.tid}`;
}

const WAIT_COLUMNS: Column<Wait>[] = [
  amountColumn("Length", (wait) => wait.dur),
  { title: "Host", value: (wait) => wait.host, width: "minmax(80px, 140px)" },
  {
    title: "Began",
    value: (wait) => wait.ts,
    cell: (wait) => formatMoment(wait.ts),
    width: "176px",
  },
];

export function WaitCard({ wait }: { wait: Wait }) {
  const [error, setError] = useState<unknown>();
  const saveFlight = () =>
    request("flight", { wait: wait.id })
      .then(async (response) => download(`stall ${wait.id}`, "dwell", await response.blob()))
      .catch(setError);
  const { host, ...labels } = wait.labels;
  const facts = [
    ["Host", host],
    ["Began", formatMoment(wait.ts)],
    ["Thread", `${wait.thread} ${wait.tid}, of process ${wait.pid}`],
    ["Woken by", wakerOf(wait)],
    ...Object.entries(labels),
  ];
  return (
    <Card
      title="Wait"
      note={`${formatLength(wait.dur)}${wait.ended ? "" : " and still open"}, ${wait.state}${wait.syscall && ` in ${wait.syscall}`}`}
      tools={
        wait.has_flight && (
          <button class="primary" title="Open it with dwell ui" onClick={() => void saveFlight()}>
            <Icon name="save" /> Flight recording
          </button>
        )
      }
    >
      {error !== undefined && <Failure error={error} />}
      <dl class="facts">
        {facts.map(([name, value]) => [
          <dt key={name}>{name}</dt>,
          <dd key={`${name}=`} class="ellipsis" title={value}>
            {value}
          </dd>,
        ])}
      </dl>
      <div class="both-stacks">
        <Frames title="Stack" frames={wait.frames} />
        {wait.waker?.frames && <Frames title="Waker's stack" frames={wait.waker.frames} />}
      </div>
    </Card>
  );
}

export function WaitsView() {
  const { stack, wait } = useParams();
  const answer = useFleet<Subject & { waits: Wait[] }>("waits", { stack, limit: 500 });
  return (
    <div class="fill">
      <AwaitFleet answer={answer} label="Finding the longest waits">
        {(data) => {
          const chosen = data.waits.find(({ id }) => id === wait) ?? data.waits[0];
          const choose = ({ id }: Wait) => amend({ wait: id });
          return [
            <div key="bar" class="toolbar">
              {stack && (
                <button
                  class="active"
                  title="Show all stacks"
                  onClick={() => go({ stack: undefined })}
                >
                  One stack <Icon name="close" />
                </button>
              )}
              {data.hosts > 0 && <Coverage subject={data} />}
            </div>,
            chosen ? (
              <div key="list" class="split">
                <Card title="Longest waits" note="Up to 500">
                  <Table
                    label="Longest waits"
                    columns={[...WAIT_COLUMNS, stackColumn()]}
                    rows={data.waits}
                    onOpen={choose}
                    onMove={choose}
                    isSelected={(row) => row === chosen}
                  />
                </Card>
                <WaitCard key={chosen.id} wait={chosen} />
              </div>
            ) : (
              <Empty key="none" title="No long waits">
                None in the selection lasted as long as the agents' --keep-over, except for work.
              </Empty>
            ),
          ];
        }}
      </AwaitFleet>
    </div>
  );
}
