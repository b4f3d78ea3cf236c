// The views of `dwell ui`, in the order of the navigation.
import type { View } from "./shell/Shell";
import { DevicesView } from "./views/devices/DevicesView";
import { FlameView } from "./views/flame/FlameView";
import { IdleView } from "./views/idle/IdleView";
import { LatencyView } from "./views/latency/LatencyView";
import { LocksView } from "./views/locks/LocksView";
import { OverviewView } from "./views/overview/OverviewView";
import { SqlView } from "./views/sql/SqlView";
import { TimelineView } from "./views/timeline/TimelineView";

export const VIEWS: readonly View[] = [
  { id: "overview", title: "Overview", component: OverviewView },
  { id: "flame", title: "Flame graph", component: FlameView },
  { id: "latency", title: "Latency", component: LatencyView },
  { id: "timeline", title: "Timeline", component: TimelineView },
  { id: "locks", title: "Locks", component: LocksView },
  { id: "idle", title: "Idle CPUs", component: IdleView },
  { id: "devices", title: "Devices", component: DevicesView },
  { id: "sql", title: "SQL", component: SqlView },
];
