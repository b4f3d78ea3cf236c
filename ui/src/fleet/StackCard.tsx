// One stack: how its waits are spread, who has it, and its frames.
import { drawXAxis, drawYAxis, across, plotArea, upward } from "../chart/axes";
import { Chart } from "../chart/Chart";
import type { Draw } from "../chart/save";
import { logScale } from "../chart/scale";
import { formatCompact, formatCount, formatTally } from "../lib/format";
import { STATE_COLOURS } from "../lib/states";
import { Card } from "../parts/Controls";
import { Await } from "../parts/Status";
import { type Column, Table } from "../parts/Table";
import { go, href, useParams } from "../shell/location";
import type { Cost, Group, Stack, Top, TopStack } from "./answers";
import { amountColumn, Frames } from "./parts";
import { formatterOf, matchOf, useFleet } from "./scope";

const BUCKET_WIDTH = 1.2; // A little less than the narrowest.

export const costColumns = <Row extends Cost>(unit: string): Column<Row>[] => [
  amountColumn("Total", (row) => row.total, formatterOf(unit), "78px"),
  amountColumn("Hosts", (row) => row.hosts, formatCount, "60px"),
  amountColumn("Count", (row) => row.count, formatTally),
  amountColumn("p99", (row) => row.p99_ns),
  amountColumn("Max", (row) => row.max_ns),
];

function Histogram({ stack: { histogram, state } }: { stack: TopStack }) {
  const starts = histogram.map(([start]) => Math.max(start, 500));
  const draw: Draw = (painter, size, palette) => {
    const area = plotArea(size, { left: 50 });
    const x = logScale([Math.min(...starts) / 3, Math.max(...starts) * 4], across(area));
    const y = logScale(
      [0.5, Math.max(...histogram.map(([, count]) => count), 1) * 2],
      upward(area),
    );
    drawYAxis(painter, palette, area, y, formatCompact);
    drawXAxis(painter, palette, area, x);
    starts.forEach((start, i) => {
      const top = y(Math.max(histogram[i]?.[1] ?? 0, 0.6));
      const width = Math.max(x(start * BUCKET_WIDTH) - x(start) - 1, 1);
      painter.rect(x(start), top, width, area.y + area.height - top, STATE_COLOURS[state]);
    });
  };
  return (
    <Chart
      title="Waits by length"
      height={130}
      draw={draw}
      sheet={() => ({ columns: ["from_ns", "count"], rows: histogram })}
    />
  );
}

/** Split by `by`, or else by host. */
export function StackCard({ stack }: { stack: Stack }) {
  const { by = "host", match } = useParams();
  const answer = useFleet<Top>("top", { stack: stack.stack, states: stack.state, by });
  const narrow = ({ value }: Group) =>
    go({ match: [match, matchOf(by, value)].filter(Boolean).join() });
  const waits = stack.state !== "running" && (
    <a class="button" href={href("waits", { stack: stack.stack })}>
      Single waits
    </a>
  );
  return (
    <div class="stacked scrolls">
      <Await answer={answer} label="Splitting the stack">
        {({ stacks: [found], unit }) =>
          found && [
            found.histogram.length > 0 && <Histogram key="histogram" stack={found} />,
            <Card key="groups" title={`By ${by}`} note="Click one to see only that">
              <Table
                label={`By ${by}`}
                columns={[
                  { title: by, value: (group) => group.value || "(none)" },
                  ...costColumns<Group>(unit),
                ]}
                rows={found.groups ?? []}
                visibleRows={6}
                onOpen={narrow}
              />
            </Card>,
          ]
        }
      </Await>
      <Card title="Frames" note={`${stack.state} · ${stack.stack}`} tools={waits}>
        <Frames title="Stack" frames={stack.frames} />
      </Card>
    </div>
  );
}
