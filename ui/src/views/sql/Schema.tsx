// The documented tables and their columns, beside the editor.
import { useState } from "preact/hooks";
import { Card } from "../../parts/Controls";
import { Await } from "../../parts/Status";
import type { Relation } from "./api";
import { useSchema } from "./Editor";

/** Those that most queries need. The rest lie behind them or behind the analyses. */
const MAIN = (
  "threads thread_time samples waits stacks spans syscalls futex_wakes idle_gaps cpu_busy irqs " +
  "block_io events locks findings losses meta"
).split(" ");

/** The comments mark code as Markdown does. */
function Comment({ text }: { text: string }) {
  return <p>{text.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</p>;
}

function Entry(props: { table: Relation; search: string; onShow: (query: string) => void }) {
  const { name, comment, columns } = props.table;
  const byColumn = !name.includes(props.search);
  const shown = columns.filter((column) => !byColumn || column.name.includes(props.search));
  if (shown.length === 0) return null;
  return (
    <details open={byColumn}>
      <summary class="mono">{name}</summary>
      {!byColumn && <Comment text={comment} />}
      <dl>
        {shown.map((column) => (
          <div key={column.name}>
            <dt class="mono">
              {column.name}
              <span class="muted">{column.type.replace(/\(.*/, "").toLowerCase()}</span>
            </dt>
            <dd>
              <Comment text={column.comment} />
            </dd>
          </div>
        ))}
      </dl>
      <button onClick={() => props.onShow(`SELECT * FROM ${name} LIMIT 100`)}>Show rows</button>
    </details>
  );
}

export function Schema({ onShow }: { onShow: (query: string) => void }) {
  const [typed, setTyped] = useState("");
  const search = typed.trim().toLowerCase();
  const entries = (tables: readonly Relation[]) =>
    tables.map((table) => <Entry key={table.name} table={table} search={search} onShow={onShow} />);
  return (
    <Card title="Tables">
      <input
        type="search"
        aria-label="Find a table or a column"
        placeholder="Find a table or a column"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <Await answer={useSchema()}>
        {({ tables }) => (
          <div class="schema">
            {entries(MAIN.flatMap((name) => tables.filter((table) => table.name === name)))}
            <h3 class="muted">Behind them, and behind the analyses</h3>
            {entries(tables.filter(({ name }) => !MAIN.includes(name)))}
          </div>
        )}
      </Await>
    </Card>
  );
}
