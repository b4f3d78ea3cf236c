// One line for each routes/AREA.cpp, in the order of docs/api.md.

DWELL_ROUTES(index)

// Time by thread and by stack.
DWELL_ROUTES(recording)
DWELL_ROUTES(stacks)

// Events.

// The timeline.

// Locks, CPUs and devices.
DWELL_ROUTES(resources)

// The user's own queries.
