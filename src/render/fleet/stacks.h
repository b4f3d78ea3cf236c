// A server's answer to api/stacks, as other tools read it. A stack's group is its first frame.
#pragma once

#include <string>

#include "base/json_reader.h"
#include "render/exporting.h"
#include "render/flame.h"

namespace dwell::fleet {

class SummedStacks {
 public:
  SummedStacks(const Json& answer, bool no_kernel);

  bool empty() const { return rows_.empty(); }
  void write_folded(const WriteBytes& write) const;
  // With states as labels, and the groups as threads. Throws Error for a weight beyond 63 bits.
  void write_pprof(const WriteBytes& write) const;
  std::string flame_svg(const FlameOptions& options) const;

 private:
  struct Row {
    std::string group;
    std::vector<std::uint32_t> frames;  // Into names_, root first.
    State state = State::running;
    __int128 weight = 0;
  };

  std::string event_;
  std::string unit_;
  std::vector<std::string> names_;
  std::vector<Row> rows_;
};

}  // namespace dwell::fleet
