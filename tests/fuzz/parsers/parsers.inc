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

// loading.cpp
DWELL_PARSER(memory_image)
DWELL_PARSER(needs)
DWELL_PARSER(search_paths)

// ctf.cpp
DWELL_PARSER(ctf_mending)

// requests.cpp
DWELL_PARSER(parameters)
DWELL_PARSER(sender)

// network.cpp
DWELL_PARSER(upload)
DWELL_PARSER(url)
DWELL_PARSER(json)

// text.cpp
DWELL_PARSER(procfs)
DWELL_PARSER(config)
DWELL_PARSER(time)
DWELL_PARSER(escaping)
