// The URL holds the chosen outlier (chosen).
import { counted, formatCount } from "../lib/format";
import { Card } from "../parts/Controls";
import { Empty } from "../parts/Status";
import { type Column, Table } from "../parts/Table";
import { amend, href, useParams } from "../shell/location";
import type { Outlier, Outliers } from "./answers";
import { amountColumn, AwaitFleet, Coverage, keyOf, stackColumn } from "./parts";
import { formatMoment, formatterOf, useFleet } from "./scope";
import { StackCard } from "./StackCard";
import { WaitCard } from "./WaitsView";

const idOf = (row: Outlier): string =>
  `${keyOf(row)}${"host" in row ? `-${String(row.host)}` : "total" in row ? "-new" : ""}`;

function List<Row extends Outlier>(props: {
  title: string;
  note: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  chosen: Outlier;
}) {
  const { title, rows } = props;
  const choose = (row: Row) => amend({ chosen: idOf(row) });
  return (
    <Card title={title} note={rows.length ? props.note : "None"}>
      {rows.length > 0 && (
        <Table
          label={title}
          columns={[...props.columns, stackColumn()]}
          rows={rows}
          visibleRows={7}
          onOpen={choose}
          onMove={choose}
          isSelected={(row) => row === props.chosen}
        />
      )}
    </Card>
  );
}

function Lists({ found }: { found: Outliers }) {
  const params = useParams();
  const all: Outlier[] = [...found.rare, ...found.new, ...found.odd_hosts];
  const chosen = all.find((row) => idOf(row) === params.chosen) ?? all[0];
  if (!chosen)
    return (
      <Empty title="Nothing stands out">
        No rare and long wait, no new stack, and no host unlike its peers.
      </Empty>
    );
  const format = formatterOf(found.unit);
  const rate = (weight: number) => `${format(weight)}/s`;
  const [longest] = chosen.waits;
  return (
    <div class="split">
      <div class="stacked scrolls">
        <List<Outliers["rare"][number]>
          title="Rare and long"
          note="The most surprising first"
          rows={found.rare}
          chosen={chosen}
          columns={[
            amountColumn("Longest", (row) => row.max_ns, undefined, "76px"),
            amountColumn("Times", (row) => row.like_longest, formatCount, "60px"),
            {
              title: "Host",
              width: "130px",
              value: ({ hosts, waits }) => (hosts > 1 ? counted(hosts, "host") : waits[0]?.host),
            },
          ]}
        />
        <List<Outliers["new"][number]>
          title="New stacks"
          note={`Not seen before ${formatMoment(found.new_since)}`}
          rows={found.new}
          chosen={chosen}
          columns={[
            amountColumn("Total", (row) => row.total, format, "76px"),
            amountColumn("Hosts", (row) => row.hosts, formatCount, "60px"),
            { title: "Since", width: "152px", value: (row) => formatMoment(row.first_seen) },
          ]}
        />
        <List<Outliers["odd_hosts"][number]>
          title="Hosts unlike their peers"
          note="Those that run the same executable"
          rows={found.odd_hosts}
          chosen={chosen}
          columns={[
            amountColumn("Rate", (row) => row.rate, rate, "88px"),
            amountColumn("Peers'", (row) => row.usual, rate, "88px"),
            { title: "Host", width: "130px", value: (row) => row.host },
          ]}
        />
      </div>
      {longest ? (
        <div class="stacked scrolls">
          <WaitCard key={longest.id} wait={longest} />
          <a href={href("waits", { stack: chosen.stack })}>All long waits at this stack</a>
        </div>
      ) : (
        <StackCard stack={chosen} />
      )}
    </div>
  );
}

export function OutliersView() {
  const answer = useFleet<Outliers>("outliers");
  return (
    <div class="fill">
      <AwaitFleet answer={answer} label="Looking for outliers">
        {(found) => [
          <Coverage key="coverage" subject={found} />,
          <Lists key="lists" found={found} />,
        ]}
      </AwaitFleet>
    </div>
  );
}
