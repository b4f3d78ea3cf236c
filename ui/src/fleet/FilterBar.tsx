import { useContext, useState } from "preact/hooks";
import { Popover } from "../parts/Controls";
import { Icon } from "../parts/Icon";
import { StateChips } from "../parts/StateChips";
import { useKeys } from "../shell/keys";
import { go, useParams } from "../shell/location";
import { Select } from "./parts";
import { ALL_TIME, LabelsContext, matchOf, plainMatch, usePeriod } from "./scope";

const PERIODS = [
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  [ALL_TIME, "All that is kept"],
] as const;

const LENGTHS = [
  ["", "Running and waiting"],
  ...["1ms", "10ms", "100ms", "1s", "10s"].map((each) => [each, `Waits from ${each} up`] as const),
] as const;

function MatchForm({ add }: { add: (item: string) => void }) {
  const labels = useContext(LabelsContext)?.labels ?? [];
  const [key, setKey] = useState("host");
  const [sign, setSign] = useState("=");
  const [value, setValue] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    add(matchOf(key, value, sign));
  };
  return (
    <form class="toolbar match-form" onSubmit={submit}>
      <Select
        label="Label"
        value={key}
        options={labels.map((l) => [l.key, l.key])}
        onChange={setKey}
      />
      <Select
        label="Relation"
        value={sign}
        options={[
          ["=", "is"],
          ["!=", "is not"],
        ]}
        onChange={setSign}
      />
      <input
        aria-label="Value"
        list="values"
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <datalist id="values">
        {labels
          .find((label) => label.key === key)
          ?.values.map((each) => (
            <option key={each} value={each} />
          ))}
      </datalist>
      <button class="primary">Add</button>
    </form>
  );
}

export function FilterBar({ refresh }: { refresh: () => void }) {
  const { match, min_wait = "", event } = useParams();
  const events = useContext(LabelsContext)?.events ?? [];
  const matches = match?.split(",") ?? [];
  useKeys("Filters", [{ keys: ["r"], help: "Ask the server again", run: refresh }]);
  return (
    <div class="bar" role="group" aria-label="Filters">
      <Select
        label="Period"
        value={usePeriod().chosen}
        options={PERIODS}
        onChange={(since) => go({ since })}
      />
      {matches.map((item) => (
        <button
          key={item}
          class="active"
          title="Remove this filter"
          onClick={() => go({ match: matches.filter((other) => other !== item).join() })}
        >
          {plainMatch(item)} <Icon name="close" />
        </button>
      ))}
      <Popover label="Labels">
        {(close) => (
          <MatchForm
            add={(item) => {
              go({ match: [...new Set([...matches, item])].join() });
              close();
            }}
          />
        )}
      </Popover>
      <Select
        label="Least length"
        value={min_wait}
        options={LENGTHS}
        onChange={(least) => go({ min_wait: least })}
      />
      {events.length > 1 && (
        <Select
          label="Event"
          value={event ?? events[0] ?? ""}
          options={events.map((name) => [name, name])}
          onChange={(name) => go({ event: name })}
        />
      )}
      <StateChips />
      <span class="spacer" />
      <button class="quiet" title="Ask the server again (r)" onClick={refresh}>
        Refresh
      </button>
    </div>
  );
}
