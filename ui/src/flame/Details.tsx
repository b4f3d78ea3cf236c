// What is said of a frame under the pointer, and of a chosen function.
import { useMemo } from "preact/hooks";
import { formatShare } from "../lib/format";
import { Icon } from "../parts/Icon";
import { StateList } from "../parts/StateBar";
import { describeFunction, type Profile, type Ranking } from "./profile";
import { type CallNode, type Sums, sumsOf } from "./tree";

export type WeightFormat = (weight: number) => string;

const MOST_LISTED = 12;

export const signed = (delta: number, format: WeightFormat): string =>
  `${delta < 0 ? "−" : "+"}${format(Math.abs(delta))}`;

function Amounts(props: { sums: Sums; self: number; whole: number; format: WeightFormat }) {
  const { sums, self, whole, format } = props;
  if (sums.change) {
    const { before, after, withinNoise } = sums.change;
    return (
      <p>
        {format(before)} → {format(after)}: <b>{signed(after - before, format)}</b>
        {withinNoise && <span class="muted">, within noise</span>}
      </p>
    );
  }
  return (
    <>
      <p>
        <b>{format(sums.total)}</b>, {formatShare(sums.total, whole)} of all
        {self > 0 && <span class="muted"> · self {format(self)}</span>}
      </p>
      <StateList states={sums.states} format={format} />
    </>
  );
}

export function FrameTip(props: { node: CallNode; whole: number; format: WeightFormat }) {
  const { node } = props;
  const { source, self } = useMemo(() => ({ source: node.source, self: node.self }), [node]);
  return (
    <div class="frame-tip">
      <b class="name">{node.text}</b>
      {source && <p class="muted">{source}</p>}
      <Amounts sums={node.sums} self={self} whole={props.whole} format={props.format} />
    </div>
  );
}

interface PanelProps {
  profile: Profile;
  name: number;
  format: WeightFormat;
  focused: boolean;
  onFocus: (name: string | undefined) => void;
  onClose: () => void;
}

export function FunctionPanel({ profile, name, format, focused, onFocus, onClose }: PanelProps) {
  const { sums, self, callers, callees, lines } = useMemo(() => {
    const facts = describeFunction(profile, name);
    return { ...facts, sums: sumsOf(profile, facts.rows) };
  }, [profile, name]);
  const list = (title: string, ranking: Ranking) =>
    ranking.length > 0 && (
      <section aria-label={title}>
        <h3>{title}</h3>
        {ranking.slice(0, MOST_LISTED).map(([index, weight]) => {
          const text = profile.names[index];
          const Line = ranking === lines ? "div" : "button";
          return (
            <Line
              key={index}
              class="share"
              title={text}
              style={{ "--share": `${(100 * weight) / sums.total}%` }}
              onClick={ranking === lines ? undefined : () => onFocus(text)}
            >
              <span class="ellipsis">{text}</span>
              {!sums.change && <span class="muted">{format(weight)}</span>}
            </Line>
          );
        })}
        {ranking.length > MOST_LISTED && (
          <p class="muted">and {ranking.length - MOST_LISTED} more</p>
        )}
      </section>
    );
  return (
    <aside class="card function" aria-label="Function">
      <div class="heading">
        <h2 class="name" title={profile.names[name]}>
          {profile.names[name]}
        </h2>
        <button class="quiet" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </div>
      <section>
        <h3>In all its calls</h3>
        <Amounts sums={sums} self={self} whole={profile.total} format={format} />
      </section>
      <button onClick={() => onFocus(focused ? undefined : profile.names[name])}>
        {focused ? "Show all stacks" : "Focus on this function"}
      </button>
      {list("Source lines", lines)}
      {list("Callers", callers)}
      {list("Callees", callees)}
    </aside>
  );
}
