// The views of `dwell ui`, in the order of the navigation.
import type { View } from "./shell/Shell";

// Time by thread and by stack.
import { OverviewView } from "./views/overview/OverviewView";
import { FlameView } from "./views/flame/FlameView";

// Events.

// The timeline.
import { TimelineView } from "./views/timeline/TimelineView";

// Locks, CPUs and devices.

// The user's own queries.

export const VIEWS: readonly View[] = [
  // Time by thread and by stack.
  { id: "overview", title: "Overview", component: OverviewView },
  { id: "flame", title: "Flame graph", component: FlameView },

  // Events.

  // The timeline.
  { id: "timeline", title: "Timeline", component: TimelineView },

  // Locks, CPUs and devices.

  // The user's own queries.
];
