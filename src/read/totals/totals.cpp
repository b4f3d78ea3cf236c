#include "read/totals/totals.h"

#include <algorithm>

#include "model/frame_names.h"

namespace dwell {
namespace {

constexpr std::size_t kDeepestTotalledStack = 65'536;

}  // namespace

StackTotals::StackTotals(Import& import) : import_(import) { import.sink().begin(0); }

const NamedFrame* StackTotals::frame(std::string_view text) {
  if (const auto found = frames_.find(text); found != frames_.end()) return found->second;
  const bool kernel = frame_names::is_marked_as_kernel(text);
  const std::size_t size = text.size() - (kernel ? frame_names::kKernelSuffix.size() : 0);
  const NamedFrame* frame =
      import_.frames().intern({.name = std::string(text.substr(0, size)), .kernel = kernel});
  return frames_.emplace(text, frame).first->second;
}

bool StackTotals::admit(std::int64_t weight) {
  const auto bits = static_cast<std::uint64_t>(weight);
  const std::uint64_t magnitude = weight < 0 ? -bits : bits;
  if (magnitude > INT64_MAX - magnitude_) return false;
  magnitude_ += magnitude;
  return true;
}

void StackTotals::add(const StackTotal& total) {
  Sink& sink = import_.sink();
  if (!has_thread_ || total.tid != tid_ || total.thread != thread_) {
    has_thread_ = true;
    tid_ = total.tid;
    thread_ = total.thread;
    sink.on(ThreadStart{.pid = Pid{raw(tid_)}, .tid = tid_, .name = thread_});
  }
  const std::size_t depth = std::min(total.frames.size(), kDeepestTotalledStack);
  sink.on(Sample{
      .weight = total.weight,
      .tid = tid_,
      .state = total.state,
      .stack = {.named = total.frames.first(depth), .truncated = depth < total.frames.size()},
      .event = total.event,
      .labels = total.labels});
}

}  // namespace dwell
