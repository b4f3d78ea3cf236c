// Finds the CTF traces in and below a folder. An LTTng session has one for each domain, snapshot
// and rotation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dwell::ctf {

struct TraceFolder {
  std::string path;
  int version = 1;                   // Of CTF.
  std::vector<std::string> streams;  // The names of its data files.
  std::uint64_t bytes = 0;
};

// In the order of their paths.
std::vector<TraceFolder> find_traces(const std::string& folder);

}  // namespace dwell::ctf
