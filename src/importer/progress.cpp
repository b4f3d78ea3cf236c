#include "importer/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/messages.h"
#include "base/text.h"

namespace dwell {
namespace {

constexpr Nanos kInterval = 200 * kMillisecond;
constexpr std::size_t kCells = 24;

}  // namespace

ProgressBar::ProgressBar(std::string name)
    : name_(std::move(name)), start_(monotonic_now()), next_(start_ + kInterval) {}

ProgressBar::~ProgressBar() {
  if (shown_) show_progress("");
}

void ProgressBar::show(std::optional<double> share, std::uint64_t bytes) {
  const Nanos now = monotonic_now();
  if (now < next_) return;
  next_ = now + kInterval;
  shown_ = true;
  // The name comes last, since a narrow terminal cuts the end off.
  const std::string rest = fmt::format("{} s  reading {}", (now - start_) / kSecond, name_);
  if (!share) return show_progress(fmt::format("{}  {}", format_bytes(bytes), rest));
  const double done = *share > 0 ? std::min(*share, 1.0) : 0;
  const std::string cells(static_cast<std::size_t>(done * kCells), '#');
  show_progress(fmt::format("[{:.<{}}] {:3.0f}%  {}", cells, kCells, 100 * done, rest));
}

void ProgressBar::show_finishing() const {
  if (shown_) show_progress("naming and writing the last of " + name_);
}

}  // namespace dwell
