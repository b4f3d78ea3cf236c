import { useMemo, useState } from "preact/hooks";
import { download, type Sheet, tsvOf } from "../chart/save";
import { formatShare } from "../lib/format";
import { Card } from "../parts/Controls";
import { Icon } from "../parts/Icon";
import { StateBar } from "../parts/StateBar";
import { type Column, Table } from "../parts/Table";
import { useKeys } from "../shell/keys";
import { signed, type WeightFormat } from "./Details";
import type { TreeProps } from "./Flames";
import { Kind } from "./profile";
import type { CallNode } from "./tree";

// The tree starts open down to the calls that take this share.
const OPEN_SHARE = 0.1;

function amountColumns(root: CallNode, whole: number, format: WeightFormat): Column<CallNode>[] {
  const column = (title: string, cell: (node: CallNode) => string) => ({
    title,
    cell,
    numeric: true,
    width: "82px",
  });
  if (root.sums.change) {
    const change = (node: CallNode) => node.sums.change ?? { before: 0, after: 0 };
    return [
      column("Before", (node) => format(change(node).before)),
      column("After", (node) => format(change(node).after)),
      column("Change", (node) =>
        node.sums.change?.withinNoise
          ? "noise"
          : signed(change(node).after - change(node).before, format),
      ),
    ];
  }
  return [
    column("Share", (node) => formatShare(node.total, whole)),
    column("Total", (node) => format(node.total)),
    column("Self", ({ self }) => (self > 0 ? format(self) : "")),
    {
      title: "States",
      width: "110px",
      cell: (node) => <StateBar states={node.sums.states} whole={root.total} />,
    },
  ];
}

function sheetOf(rows: readonly CallNode[], compared: boolean): Sheet {
  return {
    columns: [
      "depth",
      "function",
      "source",
      ...(compared ? ["before", "after"] : ["total", "self"]),
    ],
    rows: rows.map((node) => {
      const { change } = node.sums;
      const amounts = change ? [change.before, change.after] : [node.total, node.self];
      return [node.depth, node.text, node.source, ...amounts];
    }),
  };
}

export function CallTree({ note, profile, root, format, chosen, onChoose }: TreeProps) {
  const [toggled, setToggled] = useState(new Map<CallNode, boolean>());
  const { rows, open } = useMemo(() => {
    const [rows, open]: [CallNode[], Set<CallNode>] = [[], new Set()];
    for (const pending = root.children.toReversed(); pending.length > 0; ) {
      const node = pending.pop()!;
      rows.push(node);
      const heavy = node.total >= root.total * OPEN_SHARE;
      if (!(toggled.get(node) ?? (heavy && node.children[0]?.kind !== Kind.kernel))) continue;
      open.add(node);
      for (const child of node.children.toReversed()) pending.push(child);
    }
    return { rows, open };
  }, [root, toggled]);
  const setOpen = (node: CallNode, state: boolean) => setToggled(new Map(toggled).set(node, state));
  useKeys("Call tree", [
    { keys: ["ArrowUp", "ArrowDown"], help: "Move, once Tab has reached the tree" },
    { keys: ["ArrowLeft", "ArrowRight"], help: "Close or open a call" },
  ]);
  const onKey = (event: KeyboardEvent, node: CallNode) => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    event.preventDefault();
    if (event.key === "ArrowRight" || open.has(node)) setOpen(node, event.key === "ArrowRight");
    else if (node.depth > 1) onChoose(node.parent);
  };
  const nameCell = (node: CallNode) => (
    <span class="call" style={{ paddingLeft: `min(${(node.depth - 1) * 12}px, 60%)` }}>
      <button
        tabIndex={-1}
        aria-label={`Calls of ${node.text}`}
        aria-expanded={open.has(node)}
        disabled={node.children.length === 0}
        onClick={() => setOpen(node, !open.has(node))}
      >
        <Icon name={open.has(node) ? "down" : "right"} />
      </button>
      <span class={`ellipsis kind-${node.kind}`} title={node.text}>
        {node.text}
      </span>
      <span class="muted">{node.source}</span>
    </span>
  );
  const save = () => download("Call tree", "tsv", tsvOf(sheetOf(rows, Boolean(profile.changes))));
  const tools = (
    <button class="quiet" title="The rows that are open" onClick={save}>
      <Icon name="save" />
      Save TSV
    </button>
  );
  return (
    <Card title="Call tree" note={note} tools={tools}>
      <Table
        label="Call tree"
        columns={[
          ...amountColumns(root, profile.total, format),
          { title: "Function", cell: nameCell },
        ]}
        rows={rows}
        isSelected={(node) => node === chosen}
        onOpen={onChoose}
        onMove={onChoose}
        onKey={onKey}
      />
    </Card>
  );
}
