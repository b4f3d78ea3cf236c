// Notices CPUs that have come online. The kernel ends a CPU's own perf events when it goes offline,
// as it does for a suspend too, and says nothing: they have to be opened again.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace dwell {

// Those that the machine has, and that could come online.
std::vector<int> offline_cpus();

class CpuWatch {
 public:
  CpuWatch();

  // Passes on each CPU that has come online since the last call, even if it was never seen offline.
  // One for which `welcome` fails, because it is not ready yet, comes again at the next call.
  void check(const std::function<bool(int cpu)>& welcome);

 private:
  std::map<int, std::uint64_t> incarnations_;
};

}  // namespace dwell
