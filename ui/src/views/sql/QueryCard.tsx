// The editor with its buttons. The query that was last run is in the address.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type Answer, useApi } from "../../api/useApi";
import { Card } from "../../parts/Controls";
import { useKeys } from "../../shell/keys";
import { encodeParams, type Patch } from "../../shell/location";
import { Editor } from "./Editor";

export type QueryAnswer<T> = Answer<T> & { cancelled: boolean; cancel: () => void };

/** As useApi(), for a call that the user may cancel and repeat. Hanging up stops the query. */
export function useQuery<T>(
  route: string | undefined,
  params: Patch,
  remember = false,
): QueryAnswer<T> {
  const key = encodeParams(params);
  const [stopped, setStopped] = useState<string>();
  const cancelled = stopped === key;
  const answer = useApi<T>(cancelled ? undefined : route, params, { remember });
  const retry = () => {
    setStopped(undefined);
    answer.retry();
  };
  return { ...answer, cancelled, cancel: () => setStopped(key), retry };
}

// What was typed outlasts a visit to another view.
const drafts = new Map<string, string>();

interface QueryCardProps {
  /** Tells this editor's draft from others. */
  id: string;
  query?: string;
  /** The text at first. */
  initial: string;
  note: string;
  tools?: ComponentChildren;
  answer: QueryAnswer<unknown>;
  onRun: (query: string) => void;
}

export function QueryCard({ id, query, initial, note, tools, answer, onRun }: QueryCardProps) {
  const [text, setText] = useState(query ?? drafts.get(id) ?? initial);
  useLayoutEffect(() => setText((old) => query ?? old), [query]);
  drafts.set(id, text);
  const run = (typed: string) => {
    if (typed === query) answer.retry();
    else if (typed.trim()) onRun(typed);
  };
  useKeys("Queries", [
    { keys: ["Mod+Enter"], help: "Run the query", run: () => run(text) },
    { keys: ["Mod+Space"], help: "Complete a name" },
  ]);
  const buttons = (
    <>
      {tools}
      <button disabled={!answer.loading} onClick={answer.cancel}>
        Cancel
      </button>
      <button class="primary" title="Ctrl+Enter" disabled={!text.trim()} onClick={() => run(text)}>
        Run
      </button>
    </>
  );
  return (
    <Card title="Query" note={note} tools={buttons}>
      <Editor text={text} hint={initial} onChange={setText} onRun={run} />
    </Card>
  );
}
