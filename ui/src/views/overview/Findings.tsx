import { useContext } from "preact/hooks";
import { formatDuration } from "../../lib/format";
import { SavedContext } from "../../recording/recording";
import { href } from "../../shell/location";
import { KINDS, type Kind } from "../latency/api";
import type { Evidence, Finding, Summary } from "./summary";

/** The time and the threads that it names. What it does not name stays as it is selected. */
function narrowingOf({ from, to, threads }: Evidence) {
  return Object.fromEntries(
    Object.entries({ from, to, threads }).filter(([, value]) => value !== undefined),
  );
}

// The view that does the job of a finding's command. Nothing here knows a finding by its name.
function furtherView(evidence: Evidence) {
  const { command, of = "waits" } = evidence;
  const narrowing = narrowingOf(evidence);
  const latency = (kind: Kind) => ({
    title: KINDS[kind].title,
    address: href("latency", { ...narrowing, of: kind }),
  });
  const view = (title: string, id: string) => ({ title, address: href(id, narrowing) });
  if (command === "locks") return view("Locks", "locks");
  if (command === "idle") return view("Idle CPUs", "idle");
  if (command === "io") return view("Devices", "devices");
  if (command === "syscalls") return latency("syscalls");
  if (command === "why") return latency("waits");
  if (command === "latency" && Object.hasOwn(KINDS, of)) return latency(of as Kind);
  return undefined;
}

function FindingRow({ finding, evidence }: { finding: Finding; evidence: Evidence }) {
  const saved = useContext(SavedContext);
  const { of, states } = evidence;
  const own = finding.function?.startsWith("[") ? undefined : (finding.function ?? undefined);
  const stacks = href("flame", {
    ...(saved ? {} : narrowingOf(evidence)),
    states: of === "runqueue" ? "runnable" : states,
    focus: own,
  });
  const further = furtherView(evidence);
  return (
    <li>
      <span class="cost">
        <b>{formatDuration(finding.ns)}</b> lost
      </span>
      <a class="what" href={stacks}>
        <b class="ellipsis">
          {finding.title}
          {own && ` in ${own}`}
        </b>
        <span>{finding.summary}</span>
      </a>
      {further && !saved && (
        <a class="button" href={further.address}>
          {further.title}
        </a>
      )}
      <a class="button primary" href={stacks}>
        Stacks
      </a>
    </li>
  );
}

export function Findings({ summary }: { summary: Summary }) {
  const { findings } = summary.report;
  if (findings.length === 0) {
    return (
      <p class="nothing muted">
        No hot lock, slow disk, polling or lack of CPU stands out. The heaviest functions are below.
      </p>
    );
  }
  return (
    <ol class="findings">
      {findings.map((finding, index) => (
        <FindingRow
          key={index}
          finding={finding}
          evidence={summary.evidence[index] ?? { command: "" }}
        />
      ))}
    </ol>
  );
}
