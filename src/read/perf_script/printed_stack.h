// Gathers the frame lines of one record. Nearly all of a big file is lines that it has had before,
// so each distinct line is parsed once.
#pragma once

#include <tsl/robin_map.h>

#include <deque>
#include <string_view>
#include <vector>

#include "read/import.h"

namespace dwell::perf_script {

class PrintedStack {
 public:
  explicit PrintedStack(FrameTable& table) : table_(table) {}

  // Adds the caller of the frames so far. Returns false if the line is no frame.
  bool add(std::string_view line) { return add_known(line) || add_new(line); }
  // The same, for a line that has been added before.
  bool add_known(std::string_view line);
  // The line that the field `srcline` puts below a frame. Returns false if it is not one.
  bool add_source_line(std::string_view line);

  bool empty() const { return lines_.empty(); }

  // Valid until clear().
  RawStack stack();
  void clear();

 private:
  struct Line {
    const NamedFrame* frame = nullptr;
    std::uint64_t address = 0;
    // In outer_frames_: the rest of a JIT's chain of inlined methods.
    std::uint32_t outer_start = 0;
    std::uint32_t outer_count = 0;
    bool lacks_module = false;
    bool has_source = false;
  };

  // The kernel's default limit is 127.
  static constexpr std::size_t kDeepestStack = 65'536;

  void push(Line* line) {
    if (lines_.size() < kDeepestStack) lines_.push_back(line);
  }
  bool add_new(std::string_view text);
  void lend_modules();

  FrameTable& table_;
  std::deque<Line> known_;
  // The time goes to cache misses, so the text is not kept. As with stacks, 64 bits stand for it.
  tsl::robin_map<std::uint64_t, Line*> by_hash_;
  std::vector<const NamedFrame*> outer_frames_;
  std::vector<Line*> lines_;
  std::vector<const NamedFrame*> frames_;
};

}  // namespace dwell::perf_script
