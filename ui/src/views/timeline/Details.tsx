// The panel below the tracks: the selected event's facts, and both stacks.
import { WAKERS } from "../../lib/wakers";
import type { ComponentChildren } from "preact";
import { formatBytes, formatCount, formatDuration, formatTime } from "../../lib/format";
import { Icon } from "../../parts/Icon";
import type { Found, Frame } from "./answers";
import { type Scene, threadName } from "./scene";
import { type Actions, canGoToWaker, stretchOf } from "./useActions";

const STACK_TITLES: Record<string, string> = {
  call: "Stack of the call",
  sample: "Stack of a sample",
  "similar wait": "Stack of the nearest similar wait (this one was not sampled)",
};

type Fact = [name: string, value: string | undefined | false];

function titleOf({ event, thread, wait }: Found, threads: Scene["threads"]): [string, string] {
  const { kind, shade = "", cpu, device } = event;
  const who = thread === undefined ? "" : threadName(threads, thread);
  const where = device ?? (cpu === undefined ? who : `CPU ${cpu}`);
  if (kind === "moment") return ["Nothing was recorded at this moment", where];
  if (kind === "sample") return ["Sample", where];
  if (kind === "wait") {
    const mostlyQueued = wait && shade !== "runnable" && wait.runqueue_ns > wait.dur / 2;
    return [mostlyQueued ? `Wait, ${shade} then mostly runnable` : `Wait, ${shade}`, where];
  }
  if (kind === "irq") return [`${event.name} (${shade} interrupt)`, where];
  if (cpu !== undefined && shade === "thread") return [who, where];
  return [event.name ?? (cpu !== undefined && shade === "other" ? "other task" : shade), where];
}

function callFacts({ call, event }: Found): Fact[] {
  if (!call) return [];
  const result = call.ret === null ? "did not return" : (call.error ?? String(call.ret));
  const own = event.kind === "syscall";
  return [
    ["In the call", !own && `${call.name}, ${formatDuration(call.dur)}`],
    ["Result", result + (call.clipped ? " (it crosses the recording's edge)" : "")],
    ["Off the CPU", own && call.off_cpu_ns > 0 && formatDuration(call.off_cpu_ns)],
    ["Arguments", call.args.map((text) => text.replace(/^0x(\d)$/, "$1")).join(", ")],
  ];
}

function waitFacts({ wait, waker, event, call }: Found, threads: Scene["threads"]): Fact[] {
  if (!wait) return [];
  const before = wait.ts + wait.dur <= event.at;
  const name = before ? "Waited before" : event.kind === "syscall" ? "Longest wait" : "Whole wait";
  const queued = wait.runqueue_ns > 0 && wait.runqueue_ns < wait.dur;
  const who =
    waker?.thread === undefined ? WAKERS[waker?.kind ?? ""] : threadName(threads, waker.thread);
  const count = wait.count ?? 1;
  return [
    [
      name,
      `${formatDuration(wait.dur - (queued ? wait.runqueue_ns : 0))} ${wait.state}` +
        (queued ? `, then ${formatDuration(wait.runqueue_ns)} runnable` : "") +
        (wait.ended ? "" : ", until the recording ended"),
    ],
    ["Woken by", who],
    ["Waited in", !call && wait.syscall],
    ["Lock", wait.lock],
    ["Sampled", count >= 1.5 && !before && `it stands for ${formatCount(count)} such waits`],
  ];
}

function factsOf(found: Found, threads: Scene["threads"]): Fact[] {
  const { event, thread, sample, queue_ns } = found;
  const foreign = event.kind === "block" || event.shade === "idle";
  const queued = event.shade === "runnable" || event.shade === "running";
  return [
    [
      "Start",
      formatTime(event.at) +
        (queued && event.on_cpu !== undefined ? ` on CPU ${event.on_cpu}` : ""),
    ],
    ["Size", event.bytes !== undefined && formatBytes(event.bytes)],
    ["Queued for", queue_ns !== undefined && formatDuration(queue_ns)],
    [
      event.kind === "block" ? "Submitted by" : "Left idle by",
      foreign && thread !== undefined && threadName(threads, thread),
    ],
    ["Weight", event.kind === "sample" && sample && weightOf(sample)],
    ["Fields", found.fields],
    ...waitFacts(found, threads),
    ...callFacts(found),
  ];
}

const weightOf = ({ event, weight }: { event: string; weight: number }): string =>
  event === "wall" ? formatDuration(weight) : `${formatCount(weight)} ${event}`;

function Stack(props: {
  label: string;
  title: string;
  frames: Frame[];
  noKernel: boolean;
  absent: string;
}) {
  const hidden = (kind: string) => kind === "glue" || (props.noKernel && kind === "kernel");
  const frames = props.frames.filter(({ kind }) => !hidden(kind)).reverse();
  return (
    <section aria-label={props.label} tabIndex={0}>
      <h3>{props.title}</h3>
      {frames.length === 0 && <p class="muted">{props.absent}</p>}
      <ol class="mono">
        {frames.map(({ name, source, kind }, depth) => (
          <li key={depth} class={kind} title={`${name} ${source}`}>
            <span class="ellipsis">{name}</span>
            <span class="muted">{source}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}

interface DetailsProps {
  found: Found;
  scene: Scene;
  actions: Actions;
  noKernel: boolean;
  /** Takes the place of the waker's stack. */
  explanation?: ComponentChildren;
}

export function Details({ found, scene, actions, noKernel, explanation }: DetailsProps) {
  const [what, where] = titleOf(found, scene.threads);
  const { event, waker, call } = found;
  const button = (label: string, key: string, run: () => void, enabled = true) => (
    <button disabled={!enabled} title={`Key: ${key}`} onClick={run}>
      {label}
    </button>
  );
  const woken = waker?.thread === undefined ? "" : `: ${threadName(scene.threads, waker.thread)}`;
  return (
    <section class="card event" aria-label="Selected event">
      <header>
        <h2 aria-live="polite">
          {what} {event.dur > 0 && formatDuration(event.dur)}
        </h2>
        <span class="note">{where}</span>
        {button("Previous", "←", () => actions.move("previous"))}
        {button("Next", "→", () => actions.move("next"))}
        {scene.tracks.calls && button("Call's entry", "[", () => actions.move("entry"), !!call)}
        {scene.tracks.calls && button("Call's exit", "]", () => actions.move("exit"), !!call)}
        {button("Go to waker", "g", () => actions.move("waker"), canGoToWaker(found))}
        <button
          class={explanation ? "active" : "primary"}
          aria-pressed={Boolean(explanation)}
          disabled={!explanation && !stretchOf(found)}
          title="Draw the wait's critical path. Key: y"
          onClick={actions.why}
        >
          Why?
        </button>
        <button class="quiet" aria-label="Close" title="Key: Escape" onClick={actions.close}>
          <Icon name="close" />
        </button>
      </header>
      <div class={explanation ? "parts explained" : "parts"}>
        <dl tabIndex={0}>
          {factsOf(found, scene.threads).map(
            ([name, value]) =>
              value && [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>],
          )}
        </dl>
        <Stack
          label="Stack"
          title={STACK_TITLES[found.stack_of] ?? "Stack"}
          frames={found.stack}
          noKernel={noKernel}
          absent="None was taken. Short events are sampled in proportion to their length."
        />
        {explanation ?? (
          <Stack
            label="Waker's stack"
            title={`Waker's stack${woken}`}
            frames={found.waker_stack}
            noKernel={noKernel}
            absent={waker ? "None was taken." : "No waker is known."}
          />
        )}
      </div>
    </section>
  );
}
