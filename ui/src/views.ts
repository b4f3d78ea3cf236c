// The views of `dwell ui`, in the order of the navigation.
import type { View } from "./shell/Shell";

// Time by thread and by stack.
import { OverviewView } from "./views/overview/OverviewView";
import { FlameView } from "./views/flame/FlameView";

// Events.
import { LatencyView } from "./views/latency/LatencyView";

// The timeline.
import { TimelineView } from "./views/timeline/TimelineView";

// Locks, CPUs and devices.

// The user's own queries.
import { SqlView } from "./views/sql/SqlView";

export const VIEWS: readonly View[] = [
  // Time by thread and by stack.
  { id: "overview", title: "Overview", component: OverviewView },
  { id: "flame", title: "Flame graph", component: FlameView },

  // Events.
  { id: "latency", title: "Latency", component: LatencyView },

  // The timeline.
  { id: "timeline", title: "Timeline", component: TimelineView },

  // Locks, CPUs and devices.

  // The user's own queries.
  { id: "sql", title: "SQL", component: SqlView },
];
