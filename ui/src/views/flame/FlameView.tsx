import { useContext } from "preact/hooks";
import { useApi } from "../../api/useApi";
import { FlameGraph } from "../../flame/FlameGraph";
import type { Stacks } from "../../flame/profile";
import { Popover, Toggle } from "../../parts/Controls";
import { Await } from "../../parts/Status";
import { ActivityStrip } from "../../recording/ActivityStrip";
import { SavedContext, useRecording, useSelection, useWeights } from "../../recording/recording";
import { go, numberParam, type Patch, useParams } from "../../shell/location";

const NO_COMPARISON = {
  before: undefined,
  before_from: undefined,
  before_to: undefined,
  normalize: undefined,
  zoom: undefined,
};

function CompareMenu() {
  const { baseline, duration } = useRecording();
  const { from, to, hasRange } = useSelection();
  const { before, normalize } = useParams();
  const range = (before_from: number, before_to: number) => ({
    before: "range",
    before_from,
    before_to,
    normalize: true,
  });
  const middle = Math.round((from + to) / 2);
  const choices: [string, Patch | false][] = [
    ["With the time before this range", from > 0 && range(0, from)],
    ["With the time after this range", to < duration && range(to, duration)],
    ["Keep this range as “before”, and drag another", hasRange && range(from, to)],
    ["The second half with the first", { ...range(from, middle), from: middle, to }],
    [`With ${baseline?.path}`, baseline !== undefined && { before: "baseline" }],
    ["Stop comparing", before !== undefined && {}],
  ];
  const label = !before
    ? "Compare"
    : `Compared with ${before === "range" ? "a range" : "the baseline"}`;
  return (
    <>
      <Popover label={label} active={before !== undefined}>
        {(close) => (
          <div class="menu">
            {choices.map(([title, patch]) => {
              const choose = () => {
                go({ ...NO_COMPARISON, ...patch });
                close();
              };
              return (
                patch && (
                  <button key={title} onClick={choose}>
                    {title}
                  </button>
                )
              );
            })}
            {!baseline && (
              <p class="muted">
                For two files: <code>dwell ui AFTER --baseline BEFORE</code>
              </p>
            )}
          </div>
        )}
      </Popover>
      {before && (
        <Toggle
          label="Same length"
          hint="Scale what comes before to the length of what comes after"
          checked={normalize !== undefined}
          onChange={(checked) => go({ normalize: checked })}
        />
      )}
    </>
  );
}

export function FlameView() {
  const { params, states } = useSelection();
  const { duration } = useRecording();
  const { before, before_from, before_to, normalize, idle, by_thread } = useParams();
  const saved = useContext(SavedContext);
  const { format } = useWeights();
  const own = before ? { before, before_from, before_to, normalize, idle } : { by_thread };
  const answer = useApi<Stacks>(
    before ? "stacks/diff" : "stacks",
    { ...params, ...own },
    { remember: false },
  );
  const earlier = [numberParam(before_from) ?? 0, numberParam(before_to) ?? duration] as const;
  return (
    <div class="fill">
      <ActivityStrip height={76} before={before === "range" ? earlier : undefined} />
      {Boolean(answer.error) && before && (
        <div class="toolbar">
          <CompareMenu />
        </div>
      )}
      <Await answer={answer} label="Adding up the stacks">
        {(stacks) => (
          <FlameGraph
            stacks={stacks}
            format={format}
            title={before ? "Difference" : "Flame graph"}
            hasThreads={!before}
            states={saved ? states : undefined}
            tools={!saved && <CompareMenu />}
          />
        )}
      </Await>
    </div>
  );
}
