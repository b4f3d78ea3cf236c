// What a view shows in place of an answer: none yet, none at all, or a failure.
import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Answer } from "../api/useApi";
import { Icon } from "./Icon";
import "./parts.css";

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div class="status loading" role="status" aria-busy="true">
      <span class="spinner" />
      <p>{label}…</p>
    </div>
  );
}

interface EmptyProps {
  title: string;
  /** Why, and what to do about it. */
  children?: ComponentChildren;
  /** A command to paste. */
  command?: string;
}

export function Empty({ title, children, command }: EmptyProps) {
  return (
    <div class="status" role="status">
      <Icon name="empty" />
      <h3>{title}</h3>
      {children && <p>{children}</p>}
      {command && <pre>{command}</pre>}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  const message = error instanceof Error ? error.message : String(error);
  const isFinal = error instanceof ApiError && (error.status === 400 || error.status === 422);
  return (
    <div class="status failure" role="alert">
      <Icon name="alert" />
      <h3>{message}</h3>
      {error instanceof ApiError && error.remedy && <pre>{error.remedy}</pre>}
      {retry && !isFinal && <button onClick={retry}>Try again</button>}
    </div>
  );
}

interface AwaitProps<T> {
  answer: Answer<T>;
  label?: string;
  children: (data: T) => ComponentChildren;
}

/** Shows an answer once it is there. The previous one stays, dimmed, while the next is on its way. */
export function Await<T>({ answer, label, children }: AwaitProps<T>) {
  if (answer.error) return <Failure error={answer.error} retry={answer.retry} />;
  if (answer.data === undefined) return <Loading label={label} />;
  return (
    <div class="answer" aria-busy={answer.loading}>
      {children(answer.data)}
    </div>
  );
}
