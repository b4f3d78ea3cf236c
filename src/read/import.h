// What a reader is given besides its input: where its events go, and its complaints.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/sink.h"

namespace dwell {

// Keeps each distinct frame once, at an address that never changes.
class FrameTable {
 public:
  const NamedFrame* intern(NamedFrame frame);

 private:
  std::deque<NamedFrame> frames_;
  std::unordered_multimap<std::size_t, const NamedFrame*> by_hash_;
};

// What could not be read. Each kind becomes a row of `losses` that names its first place.
class Problems {
 public:
  // `what` is plural, such as "unreadable lines". `place` is "line 12" or "byte 4096", and is asked
  // for only the first time.
  void count(std::string_view what, const std::function<std::string()>& place,
             std::string_view remedy);
  void report(Sink& sink) const;

 private:
  std::map<std::string, Loss, std::less<>> by_kind_;
};

// It must outlive the pipeline, which refers to its frames.
class Import {
 public:
  // `tick` commits what has gathered and shows the progress. It may throw.
  Import(Sink& sink, std::function<void(std::optional<double> progress)> tick);

  Sink& sink() const { return sink_; }
  FrameTable& frames() { return frames_; }
  Problems& problems() { return problems_; }

  // Call for each record. `progress` gives an optional<double> from 0 to 1, and is seldom called.
  template <class Progress>
  void step(Progress progress) {
    constexpr std::uint32_t kRecordsPerTick = 1024;
    if (++steps_ % kRecordsPerTick == 0) tick_(progress());
  }

 private:
  Sink& sink_;
  std::function<void(std::optional<double>)> tick_;
  FrameTable frames_;
  Problems problems_;
  std::uint32_t steps_ = 0;
};

}  // namespace dwell
