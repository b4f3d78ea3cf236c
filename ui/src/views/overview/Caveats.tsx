// What the recording lacks, in the words of `dwell report`.
import { counted, formatCount, formatDuration, formatShare } from "../../lib/format";
import { Icon } from "../../parts/Icon";
import { type Recording, useRecording } from "../../recording/recording";
import type { Summary } from "./summary";

function limitsOf({ meta }: Recording): string[] {
  const number = (key: string) => Number(meta[key] ?? 0);
  const widened =
    number("frequency") > 0 && number("widest_period_ns") / 2 >= 1e9 / number("frequency");
  return [
    meta.saved_because && `Saved because ${meta.saved_because}`,
    meta.blind_to && `Not seen: ${meta.blind_to}`,
    number("min_wait_ns") > 0 &&
      `Waits under ${formatDuration(number("min_wait_ns"))} were kept only as a total`,
    widened &&
      `To keep its cost down, sampling slowed to as little as one stack in ${formatDuration(number("widest_period_ns"))}`,
    number("estimated_stacks") > 0 &&
      `Estimated from nearby observations: ${counted(number("estimated_stacks"), "stack")}`,
  ].filter((text): text is string => Boolean(text));
}

export function Caveats({ summary }: { summary?: Summary }) {
  const recording = useRecording();
  const { truncated_ns = 0, total_ns = 0 } = summary?.report ?? {};
  const losses = recording.losses.map(({ cause, count, remedy }) => ({
    text: `Lost: ${cause} (${formatCount(count)})`,
    remedy,
  }));
  if (truncated_ns > 0 && truncated_ns >= total_ns / 100) {
    const text = `Cut short: the stacks of ${formatShare(truncated_ns, total_ns)} of the time, shown under [truncated]`;
    losses.push({ text, remedy: "" });
  }
  return (
    <ul class="caveats" aria-label="Losses">
      {losses.map(({ text, remedy }) => (
        <li key={text} class="loss">
          <Icon name="alert" />
          <p>
            {text} {remedy && <span class="muted">Try: {remedy}</span>}
          </p>
        </li>
      ))}
      {limitsOf(recording).map((text) => (
        <li key={text} class="muted">
          {text}
        </li>
      ))}
    </ul>
  );
}
