// Reads /proc. A process can vanish at any moment, so absence is an answer, not an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"

namespace dwell {

// "/proc/PID/NAME" and "/proc/PID/task/TID/NAME".
std::string proc_path(Pid pid, std::string_view name);
std::string proc_path(Pid pid, Tid tid, std::string_view name);

std::vector<Pid> all_processes();
std::vector<Tid> threads_of(Pid pid);

// The value of a line such as "Tgid:\t12" in the text of a status file.
std::optional<std::string_view> status_field(std::string_view status, std::string_view name);

// A number under /proc/sys, such as "kernel/perf_event_paranoid".
std::optional<int> sysctl_value(std::string_view name);

struct MapsLine {
  ProcessAddress start{};
  std::uint64_t size = 0;
  FileOffset offset{};
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  bool executable = false;
  bool shared = false;
  std::string path;  // With " (deleted)" if the kernel says so.
};

std::vector<MapsLine> parse_maps(std::string_view text);

// Nothing if they cannot be read; errno has the cause. Works after the main thread has exited.
std::optional<std::vector<MapsLine>> maps_of(Pid pid);

}  // namespace dwell
