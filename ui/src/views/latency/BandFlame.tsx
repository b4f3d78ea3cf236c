// Where the time of a band's events went.
import { useApi } from "../../api/useApi";
import type { Span } from "../../chart/scale";
import { FlameGraph } from "../../flame/FlameGraph";
import type { Stacks } from "../../flame/profile";
import { formatDuration } from "../../lib/format";
import { Await } from "../../parts/Status";
import { type Patch, useParams } from "../../shell/location";
import { type Kind, KINDS } from "./api";

export function BandFlame({ kind, band, events }: { kind: Kind; band: Span; events: Patch }) {
  const { by_thread } = useParams();
  const [least, most] = band;
  const answer = useApi<Stacks>(
    "latency/stacks",
    { ...events, least, most, by_thread },
    { remember: false },
  );
  const title = `Stacks during ${KINDS[kind].noun}s of ${formatDuration(least)} to ${formatDuration(most)}`;
  return (
    <div class="band-flame">
      <Await answer={answer} label="Adding up the stacks">
        {(stacks) => <FlameGraph stacks={stacks} title={title} hasThreads />}
      </Await>
    </div>
  );
}
