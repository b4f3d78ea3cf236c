// One line for each fuzz target that is no reader. Each defines NAME_parser() of parsers.h.

// unwinding.cpp
DWELL_PARSER(cfi)
DWELL_PARSER(expression)
DWELL_PARSER(unwind)

// binaries.cpp
DWELL_PARSER(elf)
DWELL_PARSER(go_table)
DWELL_PARSER(symbol_name)
DWELL_PARSER(jit_map)
DWELL_PARSER(kallsyms)

// network.cpp
DWELL_PARSER(upload)
DWELL_PARSER(url)
DWELL_PARSER(json)

// text.cpp
DWELL_PARSER(procfs)
DWELL_PARSER(config)
DWELL_PARSER(time)
DWELL_PARSER(escaping)
