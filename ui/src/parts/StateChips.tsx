import { type State, STATE_COLOURS, STATE_MEANINGS, STATES } from "../lib/states";
import { go, useParams } from "../shell/location";
import { Swatch } from "./Controls";

/** Edits the parameter `states`. */
export function StateChips() {
  const states =
    useParams()
      .states?.split(",")
      .filter((name) => STATES.includes(name as State)) ?? [];
  const toggle = (state: State) => {
    const chosen = STATES.filter((each) => (each === state) !== states.includes(each));
    go({ states: chosen.join() });
  };
  return (
    <div class={`states ${states.length ? "some" : ""}`} role="group" aria-label="States">
      {STATES.map((state) => (
        <button
          key={state}
          title={`${STATE_MEANINGS[state]}. Click to select it.`}
          aria-pressed={states.includes(state)}
          onClick={() => toggle(state)}
        >
          <Swatch colour={STATE_COLOURS[state]} />
          {state}
        </button>
      ))}
    </div>
  );
}
