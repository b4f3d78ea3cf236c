// One line for each routes/AREA.cpp, in the order of docs/api.md.

DWELL_ROUTES(index)

// Time by thread and by stack.
DWELL_ROUTES(recording)

// Events.

// The timeline.

// Locks, CPUs and devices.

// The user's own queries.
