// What `perf script` prints, and simpleperf's report_sample.py after it.
#include <set>
#include <utility>

#include "read/format.h"
#include "read/kernel/timeline.h"
#include "read/lines.h"
#include "read/perf_script/heading.h"
#include "read/perf_script/layout.h"
#include "read/perf_script/printed_stack.h"
#include "read/perf_script/side_band.h"
#include "read/perf_script/symbols.h"
#include "read/printed/architecture.h"
#include "read/printed/printed_fields.h"
#include "read/printed/scan.h"
#include "read/printed/surroundings.h"

namespace dwell {
namespace perf_script {
namespace {

using namespace scan;

// The record whose lines are being read. Its strings keep their room from one to the next.
struct OpenRecord {
  bool open = false;
  bool doubtful = false;    // It may be a banner, unless frames follow.
  bool has_leaf = false;    // Its first line had the address, and no call chain follows.
  bool is_hit = false;      // Of a tracepoint.
  bool spaced = false;      // A blank line came before its first frame.
  bool has_fields = false;  // simpleperf's "tracing data:" has begun.
  std::uint64_t line = 0;
  Occasion at;
  std::optional<std::int64_t> period;
  std::string comm;
  std::string subsystem;
  std::string event;
  std::string payload;
};

class ScriptReader {
 public:
  ScriptReader(Input& input, Import& import, FieldChoice choice, std::string_view architecture)
      : import_(import),
        choice_(std::move(choice)),
        lines_(input, import),
        timeline_(import),
        stack_(import.frames()) {
    timeline_.set_machine(architecture, choice_.release);
  }

  Nanos read() {
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (in_chain_ && stack_.add_known(*line)) continue;
      if (lines_.unterminated() && is_cut_frame(*line)) {
        count_cut(import_.problems(), lines_.number());
        cut_ = true;
      } else {
        read_line(*line);
      }
      in_chain_ = record_.open && !record_.has_leaf;
    }
    close();
    return timeline_.finish();
  }

 private:
  void read_line(std::string_view line) {
    if (stripped(line).empty()) return read_blank();
    if (line.front() == '\t' && read_indented(line)) return;
    if (line.front() == '#' && (line.size() == 1 || is_blank(line[1]))) return;
    if (!choice_.bare) {
      const std::optional<Heading> heading = parse_heading(line, choice_.ids);
      if (heading && is_believable(*heading)) return open(*heading);
    }
    if (record_.open && stack_.add_source_line(line)) return;
    // These begin the lines of the fields `srccode`, `iregs` and `uregs`.
    if (line.front() == '#' || line.front() == '|' || line.starts_with(" ABI:")) return;
    if (choice_.bare) return open(parse_bare_heading(line, choice_.ids));
    // Frames lose their tabs in a terminal or a web page.
    if (in_chain_ && stack_.add(line)) return;
    // Any frames that follow would belong to this line, had it been readable.
    if (stack_.empty() || record_.has_leaf) close();
    reject();
  }

  void read_blank() {
    if (stack_.empty() && !choice_.bare) record_.spaced = true;
    if (!record_.spaced) close();
  }

  bool read_indented(std::string_view line) {
    if (record_.open && read_tracing_data(line)) return true;
    if (choice_.bare && !record_.open && parse_frame(line)) {
      open({.at = {.ts = kNoTime}});
      in_chain_ = true;
    }
    // With a call chain, an address in the heading is the field `addr`.
    if (record_.open && record_.has_leaf && parse_frame(line)) {
      stack_.clear();
      record_.has_leaf = false;
      in_chain_ = true;
    }
    return in_chain_ && stack_.add(line);
  }

  bool read_tracing_data(std::string_view line) {
    if (line == "\ttracing data:") return record_.has_fields = record_.is_hit;
    const std::size_t colon = line.find(" : ");
    if (!record_.has_fields || colon == kNowhere) return false;
    record_.payload.append(" ").append(stripped(line.substr(0, colon)));
    record_.payload.append("=").append(line.substr(colon + 3));
    return true;
  }

  bool is_believable(const Heading& heading) const {
    if (heading.timed || heading.is_side_band()) return true;
    return !choice_.timed && (!choice_.ids || heading.at.tid);
  }

  bool is_cut_frame(std::string_view line) const {
    if (!in_chain_ || stripped(line).empty()) return false;
    const std::optional<PrintedFrame> frame = parse_frame(line);
    const std::optional<Heading> heading = parse_heading(line, choice_.ids);
    return frame && !frame->closed && !(heading && is_believable(*heading));
  }

  void reject() {
    if (has_begun_ || lines_.number() > kLongestBanner) lines_.reject();
  }

  Occasion placed(Occasion at) {
    if (at.ts == kNoTime) at.ts = now_;

    now_ = at.ts;
    return at;
  }

  void open(const Heading& heading) {
    close();
    if (heading.is_side_band()) {
      has_begun_ = true;
      if (!read_side_band(placed(heading.at), heading.rest, timeline_)) reject();
      return;
    }
    const std::optional<TracepointName> tracepoint = tracepoint_of(heading);
    std::string_view rest = heading.rest;
    std::string_view location = take_location(rest, tracepoint.has_value());
    if (!tracepoint && location.empty()) location = stripped(rest);
    if (lines_.unterminated() && !is_whole(tracepoint, rest, location)) {
      count_cut(import_.problems(), lines_.number());
      // Its period, event or symbol may be another's start. A tracepoint's fields are checked.
      if (!tracepoint) return;
      cut_ = true;
    }
    record_.has_leaf = !location.empty() && stack_.add(location);
    // -F trace without -F event: a payload, but whose?
    if (heading.event.empty() && !tracepoint && !location.empty() && !record_.has_leaf) {
      return reject();
    }
    record_.open = true;
    record_.doubtful = !heading.timed && !heading.at.tid && (choice_.bare || !has_begun_);
    record_.is_hit = tracepoint.has_value();
    record_.spaced = record_.has_fields = false;
    record_.line = lines_.number();
    record_.at = placed(heading.at);
    record_.period = heading.period;
    record_.comm = heading.at.comm;
    record_.event = tracepoint ? tracepoint->name : heading.event;
    if (tracepoint) {
      record_.subsystem = tracepoint->subsystem;
      record_.payload = rest;
    }
    if (record_.has_leaf) record_.doubtful = false;
  }

  bool is_whole(const std::optional<TracepointName>& tracepoint, std::string_view payload,
                std::string_view location) {
    if (!location.empty()) return location.ends_with(')');
    return tracepoint && fields_.parse(tracepoint->name, payload) && fields_.surely_whole();
  }

  void close() {
    if (!std::exchange(record_.open, false)) return;
    in_chain_ = false;
    const bool is_record = !record_.doubtful || !stack_.empty() || (has_begun_ && !choice_.ids);
    if (is_record) {
      has_begun_ = true;
      emit();
    } else if (has_begun_) {
      reject_record();
    }
    stack_.clear();
  }

  void emit() {
    record_.at.comm = record_.comm;
    RawStack stack = stack_.stack();
    stack.ts = record_.at.ts;
    stack.truncated |= record_.has_leaf ? stack.named.size() == 1 : cut_ && !stack_.empty();
    if (!record_.is_hit) {
      const std::string_view event = !record_.event.empty()        ? record_.event
                                     : !choice_.only_event.empty() ? choice_.only_event
                                                                   : std::string_view("samples");
      const State state = event.starts_with("offcpu-time") ? State::sleeping : State::running;
      if (!record_.period && !counted_.contains(event)) {
        import_.sink().fact("unit:" + *counted_.emplace(event).first, "count");
      }
      return timeline_.sample(record_.at, event, record_.period.value_or(1), state, stack);
    }
    // Without the field `trace` there is no payload, and the hit counts all the same.
    if (!fields_.parse(record_.event, record_.payload) && !stripped(record_.payload).empty()) {
      if (!cut_) reject_record();
      return;
    }
    timeline_.hit(record_.at, record_.subsystem, record_.event, fields_,
                  stack_.empty() ? nullptr : &stack);
  }

  void reject_record() { count_unreadable(import_.problems(), record_.line); }

  Import& import_;
  const FieldChoice choice_;
  Lines lines_;
  Timeline timeline_;
  PrintedStack stack_;
  PrintedFields fields_;
  OpenRecord record_;
  std::set<std::string, std::less<>> counted_;  // Events without a period.
  Nanos now_ = 0;
  bool in_chain_ = false;
  bool has_begun_ = false;
  bool cut_ = false;
};

Match recognise_script(const Probe& probe) { return field_choice(probe.lines).match; }

Nanos read_script(Input& input, Import& import) {
  // Always as much, so that a pipe is judged as its file would be.
  constexpr std::size_t kHeadBytes = std::size_t{256} << 10;
  const std::string_view head = input.peek(kHeadBytes + 1);
  const std::vector<std::string> lines =
      whole_lines(head.substr(0, kHeadBytes), head.size() <= kHeadBytes);
  FieldChoice choice = field_choice(std::vector<std::string_view>(lines.begin(), lines.end()));
  ArchitectureClues clues;
  for (const std::string& line : lines) clues.look_at(line);
  clues.report(import.sink());
  return ScriptReader(input, import, std::move(choice), clues.verdict()).read();
}

}  // namespace
}  // namespace perf_script

Format perf_script_format() {
  return {"perf script", perf_script::recognise_script, perf_script::read_script};
}

}  // namespace dwell
