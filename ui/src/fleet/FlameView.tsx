import { useMemo } from "preact/hooks";
import { download } from "../chart/save";
import { FlameGraph } from "../flame/FlameGraph";
import { Kind, type Stacks } from "../flame/profile";
import { STATES } from "../lib/states";
import { Icon } from "../parts/Icon";
import { useParams } from "../shell/location";
import type { Summed } from "./answers";
import { AwaitFleet, SplitChoice } from "./parts";
import { formatterOf, useFleet } from "./scope";

const MOST_STACKS = 50_000;

/** A stack's group becomes its first frame. */
function stacksOf(summed: Summed): Stacks {
  const names = ["", ...summed.names];
  const groups = new Map<string, number>();
  const [stacks, rows]: [number[], number[]] = [[], []];
  summed.stacks.forEach(({ group, frames, state, for_work, total }, index) => {
    if (group && !groups.has(group)) groups.set(group, names.push(group) - 1);
    stacks.push(0, frames.length + (group ? 1 : 0));
    if (group) stacks.push(groups.get(group) ?? 0);
    for (const frame of frames) stacks.push(frame + 1);
    rows.push(index, 0, STATES.indexOf(state), Number(for_work), Math.max(total, 0));
  });
  const kinds = names.map((name, i) =>
    i > summed.names.length ? Kind.marker : name.endsWith("_[k]") ? Kind.kernel : Kind.own,
  );
  return { names, kinds, frames: names.flatMap((_, i) => [i, 0]), stacks, rows };
}

function foldedOf({ stacks, names }: Summed, idle: boolean): Blob {
  const lines = stacks
    .filter(({ for_work }) => idle || !for_work)
    .map(({ group, frames, total }) => {
      const path = [group, ...frames.map((frame) => names[frame] ?? "")].filter(Boolean);
      return `${path.map((name) => name.replace(/[;\r\n]/g, ":")).join(";")} ${BigInt(total)}\n`;
    });
  return new Blob(lines, { type: "text/plain" });
}

function Graph({ summed }: { summed: Summed }) {
  const stacks = useMemo(() => stacksOf(summed), [summed]);
  const { idle } = useParams();
  const tools = [
    <SplitChoice key="split" />,
    <button
      key="export"
      onClick={() => download("fleet", "folded", foldedOf(summed, Boolean(idle)))}
    >
      <Icon name="save" /> Folded stacks
    </button>,
  ];
  return <FlameGraph stacks={stacks} format={formatterOf(summed.unit)} tools={tools} />;
}

export function FlameView() {
  const answer = useFleet<Summed>("stacks", { by: useParams().by, idle: true, limit: MOST_STACKS });
  return (
    <div class="fill">
      <AwaitFleet answer={answer} label="Adding up the stacks">
        {(summed) => <Graph summed={summed} />}
      </AwaitFleet>
    </div>
  );
}
