// The URL holds the label to split by (by) and the chosen stack (chosen).
import { counted } from "../lib/format";
import { Card } from "../parts/Controls";
import { Empty } from "../parts/Status";
import { Table } from "../parts/Table";
import { amend, useParams } from "../shell/location";
import type { Top, TopStack } from "./answers";
import { AwaitFleet, Coverage, IdleToggle, keyOf, SplitChoice, stackColumn } from "./parts";
import { formatterOf, useFleet } from "./scope";
import { costColumns, StackCard } from "./StackCard";

function Stacks({ top }: { top: Top }) {
  const params = useParams();
  const chosen = top.stacks.find((stack) => keyOf(stack) === params.chosen) ?? top.stacks[0];
  const choose = (stack: TopStack) => amend({ chosen: keyOf(stack) });
  const format = formatterOf(top.unit);
  const idle =
    top.idle > 0 && !params.idle ? `${format(top.idle)} of waiting for work is left out` : "";
  if (!chosen)
    return (
      <Empty title="No stack matches">{idle || "Choose more states, or shorter waits."}</Empty>
    );
  const note = [`${format(top.total)} in ${counted(top.stack_count, "stack")}`, idle];
  return (
    <div class="split">
      <Card title="Most expensive stacks" note={note.filter(Boolean).join(" · ")}>
        <Table
          label="Most expensive stacks"
          columns={[...costColumns<TopStack>(top.unit), stackColumn()]}
          rows={top.stacks}
          onOpen={choose}
          onMove={choose}
          isSelected={(row) => row === chosen}
        />
      </Card>
      <StackCard stack={chosen} />
    </div>
  );
}

export function TopView() {
  const answer = useFleet<Top>("top", { limit: 50 });
  return (
    <div class="fill">
      <div class="toolbar">
        <SplitChoice />
        <IdleToggle />
        {answer.data?.hosts ? <Coverage subject={answer.data} /> : undefined}
      </div>
      <AwaitFleet answer={answer} label="Adding up the stacks">
        {(top) => <Stacks top={top} />}
      </AwaitFleet>
    </div>
  );
}
