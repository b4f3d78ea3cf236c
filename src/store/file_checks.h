// What can be learnt of a DuckDB file without opening it as a database.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dwell {

bool has_duckdb_magic(int fd);

// The size that the file's newest header counts on. A whole file can be shorter: DuckDB gives
// free blocks at the end back after it has written the header.
std::uint64_t size_in_header(int fd);

// Makes a closed database that long, so that readers need not go through it to see that it is
// whole.
void pad_to_size_in_header(int fd);

// If a process holds the file for writing: "process 12", or "another process" if it is in another
// pid namespace.
std::optional<std::string> writer_of(int fd);

}  // namespace dwell
