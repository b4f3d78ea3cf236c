import { useLayoutEffect, useRef } from "preact/hooks";
import { boundKeys } from "./keys";

const SIGNS: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  " ": "Space",
};

const spell = (key: string): string => SIGNS[key] ?? key.replace("Mod+", "Ctrl+");

/** The keys that work in the view that is open. */
export function Help({ onClose }: { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const groups = [...new Map(boundKeys().map((group) => [group.title, group])).values()];
  return (
    <dialog
      ref={dialog}
      class="help"
      aria-label="Keys"
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && dialog.current?.close()}
    >
      <form method="dialog">
        <header>
          <h2>Keys</h2>
          <button>Close</button>
        </header>
        <div class="help-groups">
          {groups.map(({ title, bindings }) => (
            <section key={title}>
              <h3>{title}</h3>
              <dl>
                {bindings.map(({ keys, help }) => (
                  <div key={help}>
                    <dt>
                      {keys.map((key) => (
                        <kbd key={key}>{spell(key)}</kbd>
                      ))}
                    </dt>
                    <dd>{help}</dd>
                  </div>
                ))}
              </dl>
            </section>
          ))}
        </div>
      </form>
    </dialog>
  );
}
