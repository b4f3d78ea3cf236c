import { useState } from "preact/hooks";
import { counted, formatDuration, formatTime, parseDuration } from "../lib/format";
import { Popover } from "../parts/Controls";
import { Icon } from "../parts/Icon";
import { StateChips } from "../parts/StateChips";
import { useKeys } from "../shell/keys";
import { go } from "../shell/location";
import { clearSelection, selectRange, useRecording, useSelection, useWeights } from "./recording";
import { ThreadPicker } from "./ThreadPicker";
import "./selection.css";

function RangeForm({ close }: { close: () => void }) {
  const selection = useSelection();
  const [texts, setTexts] = useState([formatTime(selection.from), formatTime(selection.to)]);
  const [from, to] = texts.map(parseDuration);
  const valid = from !== undefined && to !== undefined && from < to;
  const submit = (event: Event) => {
    event.preventDefault();
    if (!valid) return;
    selectRange(from, to);
    close();
  };
  const whole = () => {
    go({ from: undefined, to: undefined });
    close();
  };
  return (
    <form class="range-form" onSubmit={submit}>
      {["From", "To"].map((label, index) => (
        <label key={label}>
          {label}
          <input
            value={texts[index]}
            aria-invalid={index === 0 ? from === undefined : from !== undefined && !valid}
            onInput={(event) => setTexts(texts.with(index, event.currentTarget.value))}
          />
        </label>
      ))}
      <p class="muted">From the start, with a unit: 250ms, 1.5s</p>
      <button class="primary" disabled={!valid}>
        Apply
      </button>
      <button type="button" onClick={whole}>
        Whole recording
      </button>
    </form>
  );
}

function EventChoice() {
  const { events } = useRecording();
  const { name } = useWeights();
  if (events.length < 2) return null;
  return (
    <select
      aria-label="Event"
      value={name}
      onChange={(change) => go({ event: change.currentTarget.value })}
    >
      {events.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

export function SelectionBar() {
  const recording = useRecording();
  const { from, to, hasRange, threads, states } = useSelection();
  useKeys("Selection", [{ keys: ["x"], help: "Select everything again", run: clearSelection }]);
  const precision = (to - from) / 100;
  const range = hasRange
    ? `${formatTime(from, precision)} – ${formatTime(to, precision)}`
    : `All ${formatDuration(to - from)}`;
  const all = counted(recording.threads, "thread");
  return (
    <div class="bar" role="group" aria-label="Selection">
      {recording.duration > 0 && (
        <Popover label={range} active={hasRange}>
          {(close) => <RangeForm close={close} />}
        </Popover>
      )}
      <Popover
        label={
          threads.length
            ? `${threads.length} of ${all}`
            : recording.threads > 1
              ? `All ${all}`
              : all
        }
        active={threads.length > 0}
      >
        {() => <ThreadPicker />}
      </Popover>
      <EventChoice />
      <StateChips />
      <span class="spacer" />
      {(hasRange || threads.length > 0 || states.length > 0) && (
        <button class="quiet" title="Select everything again (x)" onClick={clearSelection}>
          <Icon name="close" />
          Clear
        </button>
      )}
    </div>
  );
}
