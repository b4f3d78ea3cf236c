import { useEffect, useState } from "preact/hooks";
import { encodeParams, type Patch } from "../shell/location";
import { call } from "./client";

export interface Answer<T> {
  /** While `loading`, the route's previous answer, if there was one. */
  data?: T;
  error?: unknown;
  loading: boolean;
  retry: () => void;
}

interface Settled {
  key?: string;
  route?: string;
  data?: unknown;
  error?: unknown;
}

// A recording does not change, so Back and switching views need not ask again.
const MOST_KEPT = 24;
const kept = new Map<string, unknown>();

function keep(key: string, data: unknown): void {
  kept.delete(key);
  kept.set(key, data);
  for (const oldest of kept.keys()) if (kept.size > MOST_KEPT) kept.delete(oldest);
}

/**
 * Calls api/ROUTE whenever the parameters change, and cancels the call that they replace. Without a
 * route it does nothing. `remember: false` is for answers that are large or may change.
 */
export function useApi<T>(
  route: string | undefined,
  params: Patch = {},
  { remember = true } = {},
): Answer<T> {
  const query = encodeParams(params);
  const key = `${route}?${query}`;
  const [settled, setSettled] = useState<Settled>({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (route === undefined) return;
    if (kept.has(key)) return setSettled({ key, route, data: kept.get(key) });
    const controller = new AbortController();
    const { signal } = controller;
    call(route, Object.fromEntries(new URLSearchParams(query)), { signal }).then(
      (data) => {
        if (remember) keep(key, data);
        if (!signal.aborted) setSettled({ key, route, data });
      },
      (error: unknown) => {
        if (!signal.aborted) setSettled({ key, error });
      },
    );
    return () => controller.abort();
  }, [route, query, key, attempt, remember]);

  const retry = () => {
    setSettled({});
    setAttempt(attempt + 1);
  };
  if (route === undefined) return { loading: false, retry };
  if (kept.has(key)) return { data: kept.get(key) as T, loading: false, retry };
  const loading = settled.key !== key;
  const data = settled.route === route ? (settled.data as T) : undefined;
  return { data, error: loading ? undefined : settled.error, loading, retry };
}
