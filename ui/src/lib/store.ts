import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside the component tree, which components follow through useStore(). */
export class Store<T> {
  readonly listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, refresh] = useState({});
  const shown = store.value;
  useLayoutEffect(() => {
    const listener = () => refresh({});
    store.listeners.add(listener);
    // A child's effect may have changed it since this component was drawn.
    if (store.value !== shown) listener();
    return () => store.listeners.delete(listener);
  }, [store, shown]);
  return shown;
}
