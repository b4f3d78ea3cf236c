// The URL holds the label to compare by (by) and its two values (before, after), or else how long
// ago the earlier period was (earlier); and the chosen stack (chosen).
import { useContext } from "preact/hooks";
import { signed } from "../flame/Details";
import { counted } from "../lib/format";
import { Card } from "../parts/Controls";
import { Await, Empty } from "../parts/Status";
import { type Column, Table } from "../parts/Table";
import { amend, go, useParams } from "../shell/location";
import type { Change, Diff } from "./answers";
import { amountColumn, IdleToggle, keyOf, Select, stackColumn } from "./parts";
import { formatterOf, LabelsContext, matchOf, useFleet } from "./scope";
import { StackCard } from "./StackCard";

type Row = Diff["stacks"][number];

const EARLIER = [
  ["", "The period just before"],
  ["1d", "A day earlier"],
  ["7d", "A week earlier"],
] as const;

function changeOf({ before, after, effect }: Change): string {
  if (before === 0 || after === 0) return before === 0 ? "new" : "gone";
  return signed((100 * effect) / before, (share) => `${share.toFixed(1)}%`);
}

function verdictOf({ within_noise, effect }: Change): string {
  if (within_noise === null) return "noise unknown";
  return within_noise ? "within noise" : effect > 0 ? "more" : "less";
}

function Changes({ diff }: { diff: Diff }) {
  const params = useParams();
  const chosen = diff.stacks.find((stack) => keyOf(stack) === params.chosen) ?? diff.stacks[0];
  if (!chosen) return <Empty title="No stack matches">Choose more states, or shorter waits.</Empty>;
  const choose = (stack: Row) => amend({ chosen: keyOf(stack) });
  const format = formatterOf(diff.after.unit);
  const columns: Column<Row>[] = [
    amountColumn(
      "Effect",
      (row) => row.effect,
      (effect) => signed(effect, format),
      "88px",
    ),
    {
      title: "Change",
      numeric: true,
      width: "76px",
      value: (row) => row.effect / row.before,
      cell: changeOf,
    },
    amountColumn("Before", (row) => row.before, format),
    amountColumn("Noise", (row) => row.noise, format),
    {
      title: "Verdict",
      width: "112px",
      value: verdictOf,
      cell: (row) =>
        row.within_noise === false ? (
          <b class="warning">{verdictOf(row)}</b>
        ) : (
          <span class="muted">{verdictOf(row)}</span>
        ),
    },
    stackColumn(),
  ];
  const sides = [diff.before, diff.after].map(
    ({ title, hosts }) => `${title} (${counted(hosts, "host")})`,
  );
  const found = diff.findings
    ? counted(diff.findings, "stack differs", "stacks differ")
    : "No stack differs";
  return [
    <p key="verdict" role="status">
      <b>
        {diff.overall.noise === null
          ? "With one host on a side, the noise is unknown"
          : `${found} by more than host-to-host noise`}
        .
      </b>{" "}
      <span class="muted">
        From {sides.join(" to ")}, all stacks together: {changeOf(diff.overall)},{" "}
        {verdictOf(diff.overall)}.
      </span>
    </p>,
    <div key="list" class="split">
      <Card title="Differences" note="For each second that a host was watched">
        <Table
          label="Differences"
          columns={columns}
          rows={diff.stacks}
          onOpen={choose}
          onMove={choose}
          isSelected={(row) => row === chosen}
        />
      </Card>
      <StackCard stack={chosen} />
    </div>,
  ];
}

export function DiffView() {
  const labels = useContext(LabelsContext)?.labels.filter(({ count }) => count > 1) ?? [];
  const { by, before, after, earlier = "" } = useParams();
  const values = labels.find(({ key }) => key === by)?.values ?? [];
  const sides = {
    before: by && before && matchOf(by, before),
    after: by && after && matchOf(by, after),
  };
  const answer = useFleet<Diff>(by && !before && !after ? undefined : "diff", {
    ...(by ? sides : { earlier }),
    limit: 50,
  });
  const compareBy = (key: string) => {
    const all = labels.find((label) => label.key === key)?.values ?? [];
    go({ by: key, before: all.length === 2 && all[0], after: all.at(-1), chosen: undefined });
  };
  const options = [["", "The rest"], ...values.map((value) => [value, value] as const)] as const;
  return (
    <div class="fill">
      <div class="toolbar">
        <Select
          label="Compare by"
          value={by ?? ""}
          options={[["", "By time"], ...labels.map(({ key }) => [key, `By ${key}`] as const)]}
          onChange={compareBy}
        />
        {by ? (
          [
            <Select
              key="before"
              label="Before"
              value={before ?? ""}
              options={options}
              onChange={(value) => go({ before: value })}
            />,
            "→",
            <Select
              key="after"
              label="After"
              value={after ?? ""}
              options={options}
              onChange={(value) => go({ after: value })}
            />,
          ]
        ) : (
          <Select
            label="Before"
            value={earlier}
            options={EARLIER}
            onChange={(value) => go({ earlier: value })}
          />
        )}
        <IdleToggle />
      </div>
      {by && !before && !after ? (
        <Empty title="Choose a value for at least one side" />
      ) : (
        <Await answer={answer} label="Comparing">
          {(diff) => <Changes diff={diff} />}
        </Await>
      )}
    </div>
  );
}
