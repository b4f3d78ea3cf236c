// One line for each routes/AREA.cpp, in the order of docs/api.md.

DWELL_ROUTES(index)

// Time by thread and by stack.
DWELL_ROUTES(recording)
DWELL_ROUTES(stacks)

// Events.
DWELL_ROUTES(latency)

// The timeline.
DWELL_ROUTES(timeline)
DWELL_ROUTES(timeline_event)
DWELL_ROUTES(timeline_why)

// Locks, CPUs and devices.
DWELL_ROUTES(resources)

// The user's own queries.
DWELL_ROUTES(sql)
