// The selected event. The URL names it, and the server finds it and the way to the next.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../../api/client";
import { currentParams, encodeParams, type Params, type Patch } from "../../shell/location";
import type { Found } from "./answers";

const NAMES = ["at", "dur", "kind", "thread", "cpu", "device", "cursor"] as const;
// Presses beyond these are dropped, so the selection stops when a held key is let go.
const MOST_QUEUED = 3;

export const clueIn = (params: Params | Patch): Patch =>
  Object.fromEntries(NAMES.map((name) => [name, params[name]]));

/** The parameters that select it. */
export const linkTo = ({ event, cursor }: Found): Patch =>
  clueIn({ ...event, cursor: cursor === event.at ? undefined : cursor });

async function ask(clue: Patch): Promise<Found | undefined> {
  const answer = await call<Found | { event: null }>("timeline/event", clue);
  return answer.event ? answer : undefined;
}

// One step is mostly followed by another, which is asked for while this one is looked at.
let ahead: { key: string; found: Promise<Found | undefined> } | undefined;

async function find(clue: Patch): Promise<Found | undefined> {
  const found = await (ahead?.key === encodeParams(clue)
    ? ahead.found.catch(() => ask(clue))
    : ask(clue));
  if (found && (clue.move === "next" || clue.move === "previous")) {
    const next = { ...linkTo(found), move: clue.move };
    ahead = { key: encodeParams(next), found: ask(next) };
    ahead.found.catch(() => undefined);
  }
  return found;
}

export interface Finder {
  /** While `loading`, the one before. */
  found?: Found;
  error?: unknown;
  loading: boolean;
  /** Asks in turn after earlier calls. `arrive` is to put linkTo(found) into the URL. */
  seek: (clue: (selected: Patch) => Patch, arrive: (found: Found) => void) => void;
}

export function useFound(params: Params): Finder {
  const key = params.at === undefined ? "" : encodeParams(clueIn(params));
  const [settled, setSettled] = useState<{ key: string; found?: Found; error?: unknown }>({
    key: "",
  });
  const [queued, setQueued] = useState(0);
  const queue = useRef(Promise.resolve());
  useLayoutEffect(() => {
    if (key === settled.key) return;
    if (!key) return setSettled({ key });
    let wanted = true;
    find(clueIn(currentParams())).then(
      (found) => wanted && setSettled({ key, found }),
      (error: unknown) => wanted && setSettled({ key, error }),
    );
    return () => void (wanted = false);
  }, [key, settled.key]);

  const seek: Finder["seek"] = (clue, arrive) => {
    if (queued >= MOST_QUEUED) return;
    setQueued((count) => count + 1);
    queue.current = queue.current.then(async () => {
      try {
        const found = await find(clue(clueIn(currentParams())));
        if (!found || currentParams().view !== params.view) return;
        setSettled({ key: encodeParams(linkTo(found)), found });
        arrive(found);
      } catch (error) {
        setSettled((last) => ({ key: last.key, error }));
      } finally {
        setQueued((count) => count - 1);
      }
    });
  };
  return { ...settled, loading: settled.key !== key || queued > 0, seek };
}
