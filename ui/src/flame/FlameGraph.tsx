// A flame graph and call tree of any stacks, with its controls. It fills its flex parent. Its
// parameters in the address are tree, invert, hide_kernel, idle, by_thread, find, focus and zoom.
import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { formatDuration, formatShare } from "../lib/format";
import type { State } from "../lib/states";
import { Choice, Toggle } from "../parts/Controls";
import { Icon } from "../parts/Icon";
import { Empty } from "../parts/Status";
import { useKeys } from "../shell/keys";
import { amend, go, useParams } from "../shell/location";
import { CallTree } from "./CallTree";
import { FunctionPanel, type WeightFormat } from "./Details";
import { Flames } from "./Flames";
import { namesMatching, profileOf, rowMatches, type Stacks } from "./profile";
import { type CallNode, treeOf, weightOf } from "./tree";
import "./flame.css";

interface FlameGraphProps {
  stacks: Stacks;
  title?: string;
  format?: WeightFormat;
  /** Whether the stacks have threads' names when by_thread is set. */
  hasThreads?: boolean;
  /** Only these, for stacks that no server has narrowed. */
  states?: readonly State[];
  /** More for the toolbar. */
  tools?: ComponentChildren;
}

const ALL_STATES: readonly State[] = [];

// A zoom belongs to the shape in which it was made.
const reshape = (key: string, value: string | boolean | undefined) =>
  go({ [key]: value, zoom: undefined });

function Toolbar(props: FlameGraphProps & { hasIdle: boolean; matched: string }) {
  const params = useParams();
  const search = useRef<HTMLInputElement>(null);
  const flip = (key: string) => () => reshape(key, !params[key]);
  const toggle = (key: string, label: string, hint: string) => (
    <Toggle label={label} hint={hint} checked={Boolean(params[key])} onChange={flip(key)} />
  );
  useKeys("Stacks", [
    { keys: ["/"], help: "Search", run: () => search.current?.select() },
    { keys: ["c"], help: "Call tree or flame graph", run: () => go({ tree: !params.tree }) },
    { keys: ["i"], help: "Invert", run: flip("invert") },
    { keys: ["k"], help: "Hide kernel frames", run: flip("hide_kernel") },
  ]);
  return (
    <div class="toolbar">
      <Choice
        label="Show as"
        value={params.tree ? "tree" : "flames"}
        options={[
          ["flames", "Flames"],
          ["tree", "Call tree"],
        ]}
        onChange={(value) => go({ tree: value === "tree" })}
      />
      {toggle("invert", "Invert", "Start from the innermost functions, with their callers below")}
      {toggle("hide_kernel", "Hide kernel", "Count time in the kernel under its caller")}
      {props.hasThreads && toggle("by_thread", "By thread", "Group the stacks by thread name")}
      {props.hasIdle && toggle("idle", "Idle threads", "Include threads that wait for work")}
      {props.tools}
      <span class="spacer" />
      <span role="status">{props.matched}</span>
      <input
        ref={search}
        type="search"
        placeholder="Search functions  /"
        aria-label="Search functions"
        value={params.find ?? ""}
        onInput={(event) => amend({ find: event.currentTarget.value })}
        onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      />
    </div>
  );
}

function useTree({ stacks, states = ALL_STATES }: FlameGraphProps) {
  const { hide_kernel, idle, by_thread, invert, focus, find, tree } = useParams();
  const profile = useMemo(() => {
    const filter = { hideKernel: !!hide_kernel, showIdle: !!idle, byThread: !!by_thread, states };
    return profileOf(stacks, filter);
  }, [stacks, hide_kernel, idle, by_thread, states]);
  const matches = useMemo(() => (find ? namesMatching(profile, find) : undefined), [profile, find]);
  const focused = focus === undefined ? undefined : profile.names.indexOf(focus);
  // A tree cannot show a match within a closed call, so there a search drops the other stacks.
  const only = tree ? matches : undefined;
  const root = useMemo(
    () => treeOf(profile, { inverted: !!invert, focus: focused, only }),
    [profile, invert, focused, only],
  );
  const matched = useMemo(
    () =>
      matches &&
      weightOf(
        profile,
        root.rows.filter((row) => rowMatches(profile, row, matches)),
      ),
    [profile, root, matches],
  );
  return { profile, root, matches, matched, focused };
}

export function FlameGraph(props: FlameGraphProps) {
  const { title = "Flame graph", format = formatDuration } = props;
  const { focus, idle, invert, tree } = useParams();
  const { profile, root, matches, matched, focused } = useTree(props);
  const [picked, setPicked] = useState<CallNode>();
  const chosen = picked?.lineage[0] === root ? picked : undefined;
  const named = chosen?.parent ? chosen.name : root.total > 0 ? focused : undefined;
  const setFocus = (name: string | undefined) => reshape("focus", name);
  useKeys("Function", [
    {
      keys: ["f"],
      help: "Focus on the chosen function, or stop",
      run: () => setFocus(named === focused ? undefined : chosen?.text),
    },
  ]);

  const note = [
    focus
      ? `${invert ? "Callers" : "Callees"} of the function in focus`
      : invert && "Callers are below",
    profile.changes
      ? !tree && "Width is the greater of before and after"
      : `${format(root.total)} in all`,
    profile.idle > 0 && !idle && `${format(profile.idle)} of waiting for work is left out`,
  ];
  const shared = { title, profile, root, format, chosen, onChoose: setPicked };
  const Picture = tree ? CallTree : Flames;
  const chip = focus !== undefined && (
    <button class="active focus" title="Show all stacks" onClick={() => setFocus(undefined)}>
      <span class="ellipsis">Focus: {focus}</span>
      <Icon name="close" />
    </button>
  );
  return (
    <div class="flame-graph">
      <Toolbar
        {...props}
        tools={[props.tools, chip]}
        hasIdle={profile.idle > 0 || profile.changes !== undefined}
        matched={matched === undefined ? "" : `${formatShare(matched, profile.total)} matches`}
      />
      <div class="flame-body">
        {root.total > 0 ? (
          <Picture {...shared} note={note.filter(Boolean).join(" · ")} matches={matches} />
        ) : (
          <Empty title="No stacks to show">
            {profile.total > 0
              ? "No selected stack has that function."
              : profile.idle > 0
                ? "The selected threads only waited for work. Tick “Idle threads” to see where."
                : "Nothing was sampled in this selection. Select more time, threads or states."}
          </Empty>
        )}
        {named !== undefined && (
          <FunctionPanel
            profile={profile}
            name={named}
            format={format}
            focused={named === focused}
            onFocus={setFocus}
            onClose={() => (named === focused ? setFocus(undefined) : setPicked(undefined))}
          />
        )}
      </div>
    </div>
  );
}
