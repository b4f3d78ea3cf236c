// The empty state of a view, which tells an empty selection from a recording with nothing to show.
import type { ComponentChildren } from "preact";
import { Empty } from "../parts/Status";
import { clearSelection, useSelection } from "./recording";

export function NoneSelected({ title, children }: { title: string; children?: ComponentChildren }) {
  const { hasRange, threads, states } = useSelection();
  const parts = [
    hasRange && "the selected time",
    threads.length > 0 && "the selected threads",
    states.length > 0 && `the state ${states.join(" or ")}`,
  ].filter(Boolean);
  if (parts.length === 0) return <Empty title={title}>{children}</Empty>;
  return (
    <Empty title={`${title} in this selection`}>
      It has only {parts.join(" and ")}. <button onClick={clearSelection}>Select everything</button>
    </Empty>
  );
}
