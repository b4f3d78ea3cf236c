// Keyboard shortcuts. Whatever is bound here is listed on the help sheet.
import { useLayoutEffect, useRef } from "preact/hooks";

export interface Binding {
  /** Values of KeyboardEvent.key, such as "w" or "ArrowLeft". "Mod+" is Ctrl or Command. */
  keys: readonly string[];
  help: string;
  /** Without it the line is only shown, as for a gesture or a key that an element handles. */
  run?: (event: KeyboardEvent) => void;
}

interface Group {
  title: string;
  bindings: readonly Binding[];
}

const groups = new Set<{ current: Group }>();

export const boundKeys = (): Group[] => [...groups].map((group) => group.current);

/** Binds keys for as long as the component is shown. Only "Mod+" keys work while typing. */
export function useKeys(title: string, bindings: readonly Binding[]): void {
  const group = useRef({ title, bindings });
  group.current = { title, bindings };
  useLayoutEffect(() => {
    groups.add(group);
    return () => groups.delete(group);
  }, []);
}

function belongsToTarget(key: string, target: EventTarget | null): boolean {
  if (!(target instanceof Element) || key.startsWith("Mod+")) return false;
  if (key === "Enter" || key === " ") {
    if (target.closest("a, button, summary, input")) return true;
  }
  return target.closest("input:not([type=checkbox]), textarea, select, dialog") !== null;
}

/** Letters count in either case. */
export const keyOf = ({ key }: KeyboardEvent): string =>
  key.length === 1 ? key.toLowerCase() : key;

addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey ? "Mod+" : "") + keyOf(event);
  if (event.defaultPrevented || event.altKey || belongsToTarget(key, event.target)) return;
  const binding = boundKeys()
    .flatMap((group) => group.bindings)
    .findLast(({ keys, run }) => run && keys.includes(key));
  if (!binding) return;
  event.preventDefault();
  binding.run?.(event);
});
