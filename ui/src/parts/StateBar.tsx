import { formatDuration, formatShare } from "../lib/format";
import { STATE_COLOURS, STATES, type StateTimes, totalOf } from "../lib/states";
import { Swatch } from "./Controls";

/** The states side by side. The full width stands for `whole`, by default their sum. */
export function StateBar({ states, whole }: { states: StateTimes; whole?: number }) {
  return (
    <span class="state-bar">
      {STATES.filter((state) => states[state]).map((state) => (
        <i
          key={state}
          title={`${state} ${formatShare(states[state] ?? 0, totalOf(states))}`}
          style={{
            width: `${(100 * (states[state] ?? 0)) / (whole ?? totalOf(states))}%`,
            background: STATE_COLOURS[state],
          }}
        />
      ))}
    </span>
  );
}

/** A line for each state, with its amount and share. */
export function StateList(props: { states: StateTimes; format?: (weight: number) => string }) {
  const { states, format = formatDuration } = props;
  return (
    <div class="state-list">
      {STATES.filter((state) => states[state]).map((state) => (
        <div key={state}>
          <Swatch colour={STATE_COLOURS[state]} />
          <span>{state}</span>
          <span>{format(states[state] ?? 0)}</span>
          <span class="muted">{formatShare(states[state] ?? 0, totalOf(states))}</span>
        </div>
      ))}
    </div>
  );
}
