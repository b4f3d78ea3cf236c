// One line for each NAME_command.cpp, in the order of the help. A command that only prints a view
// of src/analysis needs no such file: DWELL_VIEW_COMMAND(NAME, VIEW).

// Recording.
DWELL_COMMAND(record)
DWELL_COMMAND(import)

// Reading.
DWELL_COMMAND(report)
DWELL_COMMAND(flame)
DWELL_COMMAND(ui)
DWELL_COMMAND(why)
DWELL_COMMAND(locks)
DWELL_COMMAND(syscalls)
DWELL_COMMAND(latency)
DWELL_COMMAND(plot)
DWELL_COMMAND(diff)
DWELL_COMMAND(idle)
DWELL_COMMAND(io)
DWELL_COMMAND(export)
DWELL_COMMAND(sql)

// A fleet. These are in fleet/.
DWELL_COMMAND(agent)
DWELL_COMMAND(push)
DWELL_COMMAND(server)
DWELL_COMMAND(fleet_top)
DWELL_COMMAND(fleet_flame)
DWELL_COMMAND(fleet_diff)
DWELL_COMMAND(fleet_outliers)
DWELL_COMMAND(fleet_waits)
DWELL_COMMAND(fleet_flight)
DWELL_COMMAND(fleet_export)
DWELL_COMMAND(fleet_labels)

// Upkeep.
DWELL_COMMAND(doctor)
DWELL_COMMAND(symbolize)

// Settings.
DWELL_COMMAND(config)
