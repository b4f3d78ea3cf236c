import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { Chart } from "../chart/Chart";
import type { Point } from "../chart/PointerLayer";
import type { Sheet } from "../chart/save";
import { STATES } from "../lib/states";
import { useKeys } from "../shell/keys";
import { go, useParams } from "../shell/location";
import { FrameTip, type WeightFormat } from "./Details";
import { drawFlames, layOut } from "./picture";
import type { Profile } from "./profile";
import { addressOf, type CallNode, nodeAt } from "./tree";

export interface TreeProps {
  title: string;
  note: ComponentChildren;
  profile: Profile;
  root: CallNode;
  format: WeightFormat;
  chosen?: CallNode;
  onChoose: (node: CallNode | undefined) => void;
}

function sheetOf(profile: Profile, node: CallNode): Sheet {
  const { changes, weights, states } = profile;
  return {
    columns: ["stack", "state", ...(changes ? ["before", "after"] : ["weight"])],
    rows: node.rows.map((row) => [
      node.namesOf(row).join(";"),
      STATES[states[row]!],
      ...(changes ? changes.slice(3 * row, 3 * row + 2) : [weights[row]]),
    ]),
  };
}

export function Flames(props: TreeProps & { matches?: Uint8Array }) {
  const { profile, root, chosen, onChoose, matches } = props;
  const { zoom } = useParams();
  const [width, setWidth] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const zoomed = useMemo(() => nodeAt(root, zoom), [root, zoom]);
  const { frames, height } = useMemo(() => layOut(zoomed, width), [zoomed, width]);

  const zoomTo = (node: CallNode) => {
    onChoose(node.parent && node);
    go({ zoom: addressOf(node) });
    scroller.current?.scrollTo(0, 0);
  };
  const move = (next: (node: CallNode) => CallNode | undefined) => () => {
    const node = next(chosen ?? zoomed);
    if (!node) return;
    const frame = frames.find((each) => each.node === node && each.role === "frame");
    if (!frame) return zoomTo(node);
    onChoose(node);
    const element = scroller.current;
    element?.scrollTo(0, Math.max(frame.y + 120 - element.clientHeight, 0));
  };
  const sibling = (step: number) =>
    move((node) => node.parent?.children[node.parent.children.indexOf(node) + step]);
  useKeys("Flame graph", [
    { keys: ["ArrowDown"], help: "The widest frame below", run: move((node) => node.children[0]) },
    { keys: ["ArrowUp"], help: "The frame above", run: move((node) => node.parent) },
    {
      keys: ["ArrowLeft", "ArrowRight"],
      help: "The frame beside",
      run: (event) => sibling(event.key === "ArrowLeft" ? -1 : 1)(),
    },
    { keys: ["Enter"], help: "Zoom to the frame", run: () => chosen && zoomTo(chosen) },
    { keys: ["Escape"], help: "Zoom out", run: () => zoomTo(root) },
  ]);

  const frameAt = ({ x, y }: Point) =>
    frames.find((f) => x >= f.x && x < f.x + f.width && y >= f.y && y <= f.y + f.height);
  return (
    <div class="flames" ref={scroller}>
      <Chart
        title={props.title}
        note={props.note}
        tools={zoomed !== root && <button onClick={() => zoomTo(root)}>Zoom out</button>}
        height={height}
        onResize={(size) => setWidth(size.width)}
        draw={(painter, _, palette) => drawFlames(painter, palette, frames, { matches, chosen })}
        sheet={() => sheetOf(profile, zoomed)}
        hover={(at) => {
          const box = frameAt(at);
          const tip =
            box?.role === "rest"
              ? "Frames too narrow to draw. Zoom in, or see them in the call tree."
              : box && <FrameTip node={box.node} whole={profile.total} format={props.format} />;
          return box && { box, tip, clickable: true };
        }}
        onPick={(at) => {
          const frame = frameAt(at);
          if (frame) zoomTo(frame.node);
          else onChoose(undefined);
        }}
      />
    </div>
  );
}
