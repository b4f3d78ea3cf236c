import { useContext } from "preact/hooks";
import { formatDuration } from "../../lib/format";
import { SavedContext } from "../../recording/recording";
import { href } from "../../shell/location";
import type { Evidence, Finding, Summary } from "./summary";

function titleOf({ name }: Finding): string {
  const words = name.replaceAll("_", " ").replace(/^cpu/, "CPU");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

// A lack of CPU strikes anywhere, so there the state is the evidence, and not a function.
const LACK_OF_CPU: Record<string, string | undefined> = {
  cpu_starvation: "runnable",
  throttling: "throttled",
};

function furtherView(command: string): [title: string, address: string] | undefined {
  if (command === "locks") return ["Locks", href("locks")];
  if (command === "syscalls") return ["System calls", href("latency", { of: "syscalls" })];
  if (command === "latency") return ["Run-queue delay", href("latency", { of: "runqueue" })];
  return undefined;
}

function FindingRow({ finding, evidence }: { finding: Finding; evidence: Evidence }) {
  const saved = useContext(SavedContext);
  const { command, states, ...narrowing } = evidence;
  const own = finding.function?.startsWith("[") ? undefined : (finding.function ?? undefined);
  const stacks = href("flame", {
    ...(saved ? {} : narrowing),
    states: LACK_OF_CPU[finding.name] ?? states,
    focus: LACK_OF_CPU[finding.name] ? undefined : own,
  });
  const waits = ["Waits", href("latency", narrowing)];
  const further = command === "why" ? waits : furtherView(command);
  return (
    <li>
      <span class="cost">
        <b>{formatDuration(finding.ns)}</b> lost
      </span>
      <a class="what" href={stacks}>
        <b class="ellipsis">
          {titleOf(finding)}
          {own && ` in ${own}`}
        </b>
        <span>{finding.summary}</span>
      </a>
      {further && !saved && (
        <a class="button" href={further[1]}>
          {further[0]}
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
