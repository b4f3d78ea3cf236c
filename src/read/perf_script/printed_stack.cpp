#include "read/perf_script/printed_stack.h"

#include <xxhash.h>

#include "read/perf_script/symbols.h"
#include "read/printed/scan.h"

namespace dwell::perf_script {

using namespace scan;

bool PrintedStack::add_known(std::string_view line) {
  const auto found = by_hash_.find(XXH3_64bits(line.data(), line.size()));
  if (found == by_hash_.end()) return false;
  push(found->second);
  return true;
}

bool PrintedStack::add_new(std::string_view text) {
  const std::optional<PrintedFrame> printed = parse_frame(text);
  if (!printed) return false;
  if (lines_.size() == kDeepestStack) return true;
  Line& line =
      known_.emplace_back(Line{.address = printed->address,
                               .outer_start = static_cast<std::uint32_t>(outer_frames_.size()),
                               .lacks_module = printed->module.empty()});
  for (NamedFrame& frame : frames_of(*printed)) {
    const NamedFrame* kept = table_.intern(std::move(frame));
    if (line.frame == nullptr) {
      line.frame = kept;
    } else {
      outer_frames_.push_back(kept);
      ++line.outer_count;
    }
  }
  by_hash_.emplace(XXH3_64bits(text.data(), text.size()), &line);
  push(&line);
  return true;
}

bool PrintedStack::add_source_line(std::string_view line) {
  if (lines_.empty() || !take(line, "  ") || line.empty() || is_blank(line.front())) return false;
  skip_last_blanks(line);
  take_last(line, " (inlined)");
  // Without debug information it is "module[address]" or "symbol+offset".
  if (line.ends_with(']')) return true;
  const auto number = parse_integer<std::uint32_t>(take_last_while(line, is_digit));
  if (!number || !take_last(line, ":")) return line.ends_with('+') || line.ends_with('?');
  Line& last = *lines_.back();
  if (!last.has_source && *number != 0) {
    NamedFrame frame = *last.frame;
    frame.file = line;
    frame.line = *number;
    last.frame = table_.intern(std::move(frame));
    last.has_source = true;
  }
  return true;
}

// perf prints no module for an inlined function. The one that holds it follows, at the same
// address.
void PrintedStack::lend_modules() {
  for (std::size_t i = lines_.size(); i-- > 1;) {
    Line& inner = *lines_[i - 1];
    const Line& outer = *lines_[i];
    if (!inner.lacks_module || outer.lacks_module || inner.address != outer.address) continue;
    NamedFrame frame = *inner.frame;
    frame.module = outer.frame->module;
    frame.kernel = outer.frame->kernel;
    inner.frame = table_.intern(std::move(frame));
    inner.lacks_module = false;
  }
}

RawStack PrintedStack::stack() {
  lend_modules();
  frames_.clear();
  for (const Line* line : lines_) {
    frames_.push_back(line->frame);
    for (std::uint32_t i = 0; i < line->outer_count; ++i) {
      frames_.push_back(outer_frames_[line->outer_start + i]);
    }
  }
  return {.named = frames_, .truncated = lines_.size() == kDeepestStack};
}

void PrintedStack::clear() {
  // Each process has its own addresses, so a long recording has no end of distinct lines.
  constexpr std::size_t kMostKnown = 1'000'000;
  lines_.clear();
  if (known_.size() + outer_frames_.size() < kMostKnown) return;
  by_hash_.clear();
  known_.clear();
  outer_frames_.clear();
}

}  // namespace dwell::perf_script
