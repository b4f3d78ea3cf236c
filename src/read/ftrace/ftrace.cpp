// ftrace's text: the kernel's `trace` and `trace_pipe`, `trace-cmd report`, atrace and systrace.
#include <utility>

#include "base/error.h"
#include "read/format.h"
#include "read/ftrace/entry.h"
#include "read/ftrace/entry_window.h"
#include "read/ftrace/stack_lines.h"
#include "read/ftrace/wrappers.h"
#include "read/lines.h"
#include "read/printed/architecture.h"
#include "read/printed/scan.h"
#include "read/printed/surroundings.h"

namespace dwell {
namespace ftrace {
namespace {

using namespace scan;

// What trace-cmd prints above each buffer, and atrace around its output.
bool is_preamble(std::string_view line) {
  return line.starts_with("cpus=") || line.starts_with("version = ") || line == "TRACE:" ||
         line.starts_with("capturing trace") ||
         (line.starts_with("CPU ") && line.ends_with(" is empty"));
}

class TraceReader {
 public:
  TraceReader(Input& input, Import& import, bool is_page)
      : import_(import),
        name_(input.name()),
        lines_(input, import),
        timeline_(import),
        window_(timeline_, import.problems()),
        stack_lines_(import.frames()) {
    if (is_page) page_.emplace();
  }

  Nanos read() {
    while (std::optional<std::string_view> line = lines_.next()) {
      if (page_) line = page_->data_in(*line);
      if (line) {
        read_line(*line);
      } else {
        // A page has other data too, such as a list of processes.
        has_begun_ = false;
      }
    }
    if (page_ && page_->is_within_data() && !lines_.unterminated()) {
      count_cut(import_.problems(), lines_.number());
    }
    window_.flush();
    clues_.report(import_.sink());
    return timeline_.finish();
  }

 private:
  void read_line(std::string_view line) {
    std::string_view text = stripped(line);
    if (text.empty()) return;
    if (window_.holds_all()) {
      clues_.look_at(line);
      timeline_.set_machine(clues_.verdict(), "");
    }
    if (frames_ != nullptr && take(text, "=>")) return read_frame(text);
    // An entry's name is padded, so it has no # in the first column.
    if (line.front() == '#') return read_comment(text);
    if (const std::optional<TraceEntry> entry = parse_entry(line)) return read_entry(*entry);
    frames_ = nullptr;
    if (const std::optional<LostEntries> lost = parse_lost(text)) return window_.add(*lost);
    if (is_preamble(text)) return;
    if (!has_begun_ && (page_ || lines_.number() <= kLongestBanner)) return;
    if (lines_.unterminated()) return count_cut(import_.problems(), lines_.number());
    if (!window_.continue_message(line)) {
      // So that the first place is the first: entries in the window may be unreadable too.
      if (!std::exchange(has_rejected_, true)) window_.flush();
      lines_.reject();
    }
  }

  void read_comment(std::string_view line) {
    if (line == "# tracer: function_graph") {
      throw Error(
          "cannot read " + name_ + ": the kernel's text for function_graph has no times or threads",
          "record with the tracer `nop` or `function`, or use trace-cmd record and report");
    }
    if (!take(line, "# entries-in-buffer/entries-written: ")) return;
    const auto kept = take_number<std::uint64_t>(line);
    take(line, "/");
    const auto written = take_number<std::uint64_t>(line);
    if (!kept || !written || *written <= *kept) return;
    import_.sink().on(Loss{.cause = "events overwritten before the trace was read",
                           .count = *written - *kept,
                           .remedy = "raise buffer_size_kb in tracefs, or atrace's -b"});
  }

  void read_entry(const TraceEntry& entry) {
    has_begun_ = true;
    frames_ = nullptr;
    if (entry.counter_clock) {
      import_.problems().count(
          "events timed by a counter, whose ticks are taken for nanoseconds",
          [this] { return "line " + std::to_string(lines_.number()); },
          "for true durations, record with the trace_clock `local`, `mono` or `boot`");
    }
    if (entry.kind == EntryKind::kernel_stack || entry.kind == EntryKind::user_stack) {
      kernel_frames_ = entry.kind == EntryKind::kernel_stack;
      frames_ = &window_.frames_for(entry, lines_.number());
      // trace-cmd has a user stack's first frame on this line.
      if (std::string_view first = entry.payload; take(first, "=>")) read_frame(first);
      return;
    }
    const bool cut = lines_.unterminated() && !is_whole(entry);
    if (cut) count_cut(import_.problems(), lines_.number());
    // A bare word at the end of the file is more likely the start of an event's name.
    if (!cut || entry.kind != EntryKind::function) window_.add(entry, lines_.number(), cut);
  }

  static bool is_whole(const TraceEntry& entry) {
    PrintedFields fields;
    return entry.kind == EntryKind::call_entry ||
           (fields.parse(entry.name, entry.payload) && fields.surely_whole());
  }

  void read_frame(std::string_view text) {
    constexpr std::size_t kDeepestStack = 4096;
    if (lines_.unterminated()) return count_cut(import_.problems(), lines_.number());
    if (frames_->size() == kDeepestStack) return lines_.reject();
    if (const NamedFrame* frame = stack_lines_.frame_of(text, kernel_frames_)) {
      frames_->push_back(frame);
    }
  }

  Import& import_;
  std::string name_;
  Lines lines_;
  Timeline timeline_;
  EntryWindow window_;
  StackLines stack_lines_;
  ArchitectureClues clues_;
  std::optional<PageFilter> page_;
  EntryWindow::Frames* frames_ = nullptr;
  bool kernel_frames_ = false;
  bool has_begun_ = false;
  bool has_rejected_ = false;
};

Match recognise_trace(const Probe& probe) {
  if (wrapper_of(probe.head) != Wrapper::none) {
    return Match::certain;
  }
  const auto is_sign = [](std::string_view line) {
    return line.starts_with("# tracer: ") || parse_entry(line);
  };
  return std::any_of(probe.lines.begin(), probe.lines.end(), is_sign) ? Match::certain : Match::no;
}

Nanos read_trace(Input& input, Import& import) {
  constexpr std::size_t kHeadBytes = std::size_t{256} << 10;
  const Wrapper wrapper = wrapper_of(input.peek(kHeadBytes).substr(0, kHeadBytes));
  if (wrapper == Wrapper::none || wrapper == Wrapper::html) {
    return TraceReader(input, import, wrapper == Wrapper::html).read();
  }
  Input text =
      Input::within(input, wrapper == Wrapper::json ? json_part(input) : compressed_part(input));
  return TraceReader(text, import, false).read();
}

}  // namespace
}  // namespace ftrace

Format ftrace_format() { return {"ftrace", ftrace::recognise_trace, ftrace::read_trace}; }

}  // namespace dwell
