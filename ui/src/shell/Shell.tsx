// The frame around the views. It knows nothing of recordings: what it shows is passed in.
import type { ComponentChildren, FunctionComponent } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { Icon } from "../parts/Icon";
import { Empty, Failure } from "../parts/Status";
import { Help } from "./Help";
import { useKeys } from "./keys";
import { follow, href, useParams } from "./location";
import { switchTheme, usePalette } from "./theme";
import "./base.css";
import "./shell.css";

export interface View {
  /** As in view=ID. */
  id: string;
  title: string;
  /** Fills the space below the bars. A root of class "page" scrolls; one of class "fill" does not. */
  component: FunctionComponent;
}

interface ShellProps {
  /** The first is the default. */
  views: readonly View[];
  /** What is being looked at, such as the file's name. */
  subject: string;
  /** The controls of the selection, which all views share. */
  bar?: ComponentChildren;
}

function Guarded({ view }: { view: View }) {
  const [error, retry] = useErrorBoundary(console.error) as [unknown, () => void];
  return error ? <Failure error={error} retry={retry} /> : <view.component />;
}

export function Shell({ views, subject, bar }: ShellProps) {
  const id = useParams().view ?? views[0]?.id;
  const view = views.find((candidate) => candidate.id === id);
  const { dark } = usePalette();
  const [helping, setHelping] = useState(false);
  useEffect(() => {
    document.title = [view?.title, subject, "dwell"].filter(Boolean).join(" · ");
  }, [view, subject]);
  useKeys("Everywhere", [
    {
      keys: views.slice(0, 9).map((_, index) => String(index + 1)),
      help: "Open a view",
      run: (event) => follow(href(views[Number(event.key) - 1]?.id ?? "")),
    },
    { keys: ["t"], help: "Switch between light and dark", run: switchTheme },
    { keys: ["?"], help: "Show these keys", run: () => setHelping(true) },
  ]);
  const other = `Switch to the ${dark ? "light" : "dark"} theme`;
  return (
    <div class="shell">
      <header class="top">
        <span class="brand">
          <i aria-hidden="true" />
          dwell
        </span>
        <nav aria-label="Views">
          {views.map((each) => (
            <a key={each.id} href={href(each.id)} aria-current={each === view ? "page" : undefined}>
              {each.title}
            </a>
          ))}
        </nav>
        <span class="subject" title={subject}>
          {subject}
        </span>
        <button class="quiet" title={other} aria-label={other} onClick={switchTheme}>
          <Icon name={dark ? "sun" : "moon"} />
        </button>
        <button class="quiet" title="Keys (?)" aria-label="Keys" onClick={() => setHelping(true)}>
          <Icon name="help" />
        </button>
      </header>
      {bar}
      <main>
        {view ? (
          <Guarded key={view.id} view={view} />
        ) : (
          <Empty title="There is no such view here">Choose one of those above.</Empty>
        )}
      </main>
      {helping && <Help onClose={() => setHelping(false)} />}
    </div>
  );
}
