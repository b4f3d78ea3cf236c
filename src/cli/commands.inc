// One line for each NAME_command.cpp, in the order of the help.

// Recording.
DWELL_COMMAND(record)

// Reading.

// Upkeep.

// Settings.
DWELL_COMMAND(config)
