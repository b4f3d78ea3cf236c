// pprof's profile.proto: totals by stack and labels, with no times.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/pprof_fields.h"
#include "read/format.h"
#include "read/pprof/labels.h"
#include "read/pprof/stacks.h"
#include "read/pprof/wire.h"

namespace dwell {
namespace pprof {
namespace {

// Some 36 years. It leaves room for any sum of times.
constexpr Nanos kLongestTime = Nanos{1} << 60;
constexpr std::string_view kCopyAgain = "copy the file again whole, or make it anew";

bool has_only_integers(std::string_view message, std::uint32_t last_number) {
  bool fits = !message.empty();
  const std::size_t size = for_each_field(message, [&](const WireField& field) {
    fits &= field.is_integer() && field.number <= last_number;
  });
  return fits && size == message.size();
}

// The format has no magic number. Its fields must have the right types, and some of them content
// that neither text nor another kind of message has.
Match recognise(const Probe& probe) {
  bool fits = true;
  int telling = 0;
  std::size_t strings = 0;
  for_each_field(probe.head, [&](const WireField& field) {
    if (field.number == profile::kSampleType) {
      fits &= has_only_integers(field.bytes, value_type::kUnit + 1);
      ++telling;
    } else if (field.number == profile::kSample) {
      const std::optional<SampleEntry> entry = decode_sample(field.bytes);
      if (entry && !entry->values.empty()) ++telling;
    } else if (field.number == profile::kStringTable && strings++ == 0) {
      fits &= field.bytes.empty();
      ++telling;
    }
    const bool is_message =
        field.number <= profile::kStringTable || field.number == profile::kPeriodType;
    if (field.number <= profile::kDocUrl && field.number != profile::kComment) {
      fits &= is_message ? field.has_bytes() : field.is_integer();
    }
  });
  return !fits || telling == 0 ? Match::no : telling == 1 ? Match::possible : Match::certain;
}

class PprofReader {
 public:
  PprofReader(std::string_view file, Import& import)
      : file_(file), contents_(file), import_(import), stacks_(contents_, import) {}

  Nanos read() {
    import_.sink().begin(0);
    if (contents_.readable < file_.size() || contents_.lacks_strings()) {
      count("files that are cut short or damaged", file_.substr(contents_.readable));
    }
    for (const std::string_view part : contents_.malformed) count("unreadable entries", part);
    survey_samples();
    name_events();
    describe();
    Nanos end = duration();
    for (const auto& [thread, samples] : by_thread_) {
      end = std::max(end, read_thread(thread, samples));
    }
    return end;
  }

 private:
  void count(std::string_view what, std::string_view part) {
    import_.problems().count(
        what, [&] { return fmt::format("byte {}", part.data() - file_.data()); }, kCopyAgain);
  }

  Nanos duration() const { return std::clamp<Nanos>(contents_.duration_nanos, 0, kLongestTime); }

  void survey_samples() {
    std::map<std::string_view, std::string_view> label_units;
    for (const std::string_view message : contents_.samples) {
      const std::optional<SampleEntry> entry = decode_sample(message);
      // The types may have come last, and been cut off.
      if (entry && contents_.types.empty()) contents_.types.resize(entry->values.size());
      if (!entry || entry->values.empty() || entry->values.size() != contents_.types.size()) {
        count("unreadable samples", message);
        continue;
      }
      by_thread_[thread_of(*entry, contents_)].push_back(message);
      totals_.resize(entry->values.size());
      for (std::size_t i = 0; i < totals_.size(); ++i) {
        totals_[i] = std::min<std::uint64_t>(totals_[i], kLongestTime) +
                     std::min<std::uint64_t>(entry->values[i], kLongestTime);
      }
      for (const auto& label : entry->labels) {
        if (label.unit != 0)
          label_units[contents_.string(label.key)] = contents_.string(label.unit);
      }
    }
    totals_.resize(contents_.types.size());
    for (const auto& [key, unit] : label_units) {
      import_.sink().fact(fmt::format("label_unit:{}", key), unit);
    }
  }

  // Names are distinct, and `wall` is kept for what can be wall time.
  void name_events() {
    std::set<std::string> taken;
    for (std::size_t i = 0; i < contents_.types.size(); ++i) {
      const std::string_view unit = contents_.string(contents_.types[i].unit);
      std::string name = valid_utf8(contents_.string(contents_.types[i].type));
      if (name.empty()) name = fmt::format("value_{}", i + 1);
      const bool is_time = unit == "nanoseconds" && totals_[i] < kLongestTime;
      if (taken.contains(name) || (name == kWallEvent && !is_time)) name += "_" + valid_utf8(unit);
      while (!taken.insert(name).second) name += fmt::format("_{}", i + 1);
      if (!unit.empty()) import_.sink().fact("unit:" + name, unit);
      events_.push_back(std::move(name));
    }
  }

  void describe() {
    Sink& sink = import_.sink();
    // As in pprof, the last is the default unless the file names another.
    const std::string_view preferred = contents_.string(contents_.default_type);
    const auto named = std::find(events_.begin(), events_.end(), preferred);
    if (!events_.empty()) sink.fact("main_event", named != events_.end() ? *named : events_.back());
    // A recording with a date after 2096 would be refused as damaged.
    if (contents_.time_nanos > 0 && contents_.time_nanos <= kLargestTime) {
      sink.fact("start_realtime_ns", std::to_string(contents_.time_nanos));
    }
    for (const auto& [id, mapping] : contents_.mappings) {
      const std::string_view program = contents_.string(mapping.file);
      if (mapping.position == 0 && program.starts_with('/')) sink.fact("target", program);
    }
    std::string comments;
    for (const std::uint64_t comment : contents_.comments) {
      comments.append(comments.empty() ? "" : "\n").append(contents_.string(comment));
    }
    if (!comments.empty()) sink.fact("comments", comments);
  }

  // Threads come one after the other, so those without a tid can all have 0. Wall time is laid end
  // to end. Returns when the thread ends.
  Nanos read_thread(const LabelledThread& thread, const std::vector<std::string_view>& samples) {
    Sink& sink = import_.sink();
    sink.on(ThreadStart{.pid = thread.pid, .tid = thread.tid, .name = thread.name});
    stacks_.begin_thread(thread.pid);
    const bool on_cpu = contents_.string(contents_.period_type.type) == "cpu" ||
                        std::count(events_.begin(), events_.end(), "cpu") > 0;
    StateTimes wall;
    for (const std::string_view message : samples) {
      const SampleEntry entry = decode_sample(message).value_or(SampleEntry{});
      const std::string labels = labels_of(entry, contents_);
      Sample sample{
          .tid = thread.tid,
          .state = state_of(entry, contents_).value_or(on_cpu ? State::running : State::unknown),
          .stack = stacks_.make(entry.locations),
          .labels = labels};
      if (stacks_.dangling()) count("samples with a location that the file lacks", message);
      for (std::size_t i = 0; i < entry.values.size(); ++i) {
        const bool is_wall = events_[i] == kWallEvent;
        sample.event = events_[i];
        sample.weight = static_cast<std::int64_t>(entry.values[i]);
        sample.ts = is_wall ? wall.total() : 0;
        sink.on(sample);
        if (is_wall) wall[sample.state] += sample.weight;
      }
      ++done_;
      import_.step([&] {
        return std::optional(static_cast<double>(done_) /
                             static_cast<double>(contents_.samples.size()));
      });
    }
    const Nanos end = wall.total() > 0 ? wall.total() : duration();
    sink.on(ThreadTimes{.ts = end, .tid = thread.tid, .totals = wall, .last = true});
    return end;
  }

  std::string_view file_;
  Contents contents_;
  Import& import_;
  StackMaker stacks_;
  std::map<LabelledThread, std::vector<std::string_view>> by_thread_;
  std::vector<std::uint64_t> totals_;  // By type. kLongestTime or more if any value is negative.
  std::vector<std::string> events_;    // By type.
  std::size_t done_ = 0;
};

Nanos read(Input& input, Import& import) { return PprofReader(input.rest(), import).read(); }

}  // namespace
}  // namespace pprof

Format pprof_format() { return {"pprof", pprof::recognise, pprof::read}; }

}  // namespace dwell
