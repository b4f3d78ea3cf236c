// The stacks that bcc's tools print without -f: indented frames, innermost first, a line for the
// thread, and a number that is indented further.
#include <algorithm>
#include <vector>

#include "base/text.h"
#include "read/bpf_text/entries.h"
#include "read/format.h"
#include "read/totals/chatter.h"

namespace dwell {
namespace {

constexpr std::string_view kOffCpu = "offcpu";
constexpr std::string_view kWaker = "waker:";
constexpr std::string_view kTarget = "target:";
constexpr std::size_t kFrameIndent = 4;

std::size_t indent_of(std::string_view line) {
  std::size_t columns = 0;
  for (const char c : line) {
    if (c != ' ' && c != '\t') break;
    columns = c == '\t' ? columns / 8 * 8 + 8 : columns + 1;
  }
  return columns;
}

// The indentation tells it from a thread whose name is only digits.
std::optional<std::int64_t> weight_in(std::string_view line, std::size_t frame_indent) {
  return indent_of(line) > frame_indent ? parse_integer<std::int64_t>(trim(line)) : std::nullopt;
}

bool is_off_cpu_banner(std::string_view line) {
  return line.starts_with("Tracing off-CPU time (us)") ||
         line.starts_with("Tracing blocked time (us)");
}

bool is_profile_banner(std::string_view line) { return line.starts_with("Sampling at "); }

Match recognise_bcc(const Probe& probe) {
  bool announced = false;
  std::size_t stacks = 0;
  std::size_t others = 0;
  std::size_t indent = 0;
  for (const std::string_view line : probe.lines) {
    announced = announced || is_off_cpu_banner(line) || is_profile_banner(line);
    if (indent > 0 && weight_in(line, indent)) {
      ++stacks;
      indent = 0;
    } else {
      indent = trim(line).empty() ? 0 : indent_of(line);
      others += indent == 0 && !is_chatter(line) ? 1 : 0;
    }
  }
  if (stacks == 0) return announced && others == 0 ? Match::possible : Match::no;
  if (announced) return Match::certain;
  return others <= 10 + stacks ? Match::likely : Match::no;
}

struct BccThread {
  std::string name;
  Tid tid{};
};

// "comm (12)", "comm [12]" or "comm 12", with the brackets given. Old versions print only the name.
BccThread thread_in(std::string_view text, std::string_view open, std::string_view close) {
  const std::size_t at = text.rfind(open);
  if (at != std::string_view::npos && text.ends_with(close) &&
      at + open.size() + close.size() < text.size()) {
    const std::string_view digits = text.substr(at + open.size());
    if (const auto id = parse_integer<std::int32_t>(digits.substr(0, digits.size() - close.size()));
        id >= 0) {
      return {std::string(trim(text.substr(0, at))), Tid{*id}};
    }
  }
  return {std::string(trim(text))};
}

bool is_address(std::string_view word) {
  if (word.starts_with("0x")) return parse_integer<std::uint64_t>(word.substr(2), 16).has_value();
  return word.size() >= 6 && word.find_first_of("0123456789") != std::string_view::npos &&
         parse_integer<std::uint64_t>(word, 16);
}

// Without the index and the address that -v and old versions put first.
std::string_view bcc_function_in(std::string_view text) {
  // Python 3 printed bytes like this in some releases.
  if (text.size() > 3 && text.starts_with("b'") && text.ends_with('\'')) {
    text = text.substr(2, text.size() - 3);
  }
  // An error's number may follow.
  if (text.starts_with("[Missed ") && text.find(']') != std::string_view::npos) {
    return text.substr(0, text.find(']') + 1);
  }
  std::string_view rest = text;
  std::string_view word = take_word(rest);
  if (word.starts_with('#') && parse_integer<int>(word.substr(1))) word = take_word(rest);
  if (!is_address(word)) return text;
  return rest.empty() ? word : trim(rest);
}

class BccReader {
 public:
  BccReader(Input& input, Import& import)
      : sink_(import.sink()), lines_(input, import), entries_(import, lines_) {}

  void read() {
    while (const std::optional<std::string_view> line = lines_.next()) read_line(*line);
    if (!block_.empty()) entries_.count_unfinished(first_line_);
    entries_.flush();
  }

 private:
  void read_line(std::string_view line) {
    const std::string_view text = trim(line);
    if (const std::optional<Loss> loss = loss_in(line)) sink_.on(*loss);
    if (!text.empty() && indent_of(line) == 0 && !is_chatter(line)) {
      if (entries_.any() || !block_.empty()) lines_.reject();
    } else if (text.empty() || indent_of(line) == 0 || block_.size() >= kMostLinesOfEntry) {
      if (!block_.empty() && entries_.any()) entries_.count_unfinished(first_line_);
      block_.clear();
      if (is_off_cpu_banner(line)) measure_off_cpu();
      if (is_profile_banner(line)) {
        event_ = "samples";
        state_ = State::running;
      }
    } else if (const auto weight = weight_in(line, block_.empty() ? kFrameIndent : indent_)) {
      add(*weight);
      block_.clear();
    } else {
      if (block_.empty()) {
        first_line_ = lines_.number();
        indent_ = indent_of(line);
      }
      block_.emplace_back(text);
    }
  }

  // Which kind of wait it was, the tools do not say.
  void measure_off_cpu() {
    if (event_ != kOffCpu) sink_.fact("unit:" + std::string(kOffCpu), "microseconds");
    event_ = kOffCpu;
    state_ = State::unknown;
  }

  void add(std::int64_t weight) {
    // wakeuptime prints the same as offwaketime, less the target's stack, the other way round.
    if (block_.size() >= 2 && block_[0].starts_with(kTarget) && block_.back().starts_with(kWaker)) {
      std::reverse(block_.begin(), block_.end());
      block_.insert(block_.end() - 1, "- -");
    }
    const bool has_waker = !block_.empty() && block_[0].starts_with(kWaker);
    if (has_waker) measure_off_cpu();
    BccThread thread = take_thread();
    MapEntry entry{.weight = weight, .event = std::string(event_), .state = state_};
    for (const std::string& text : block_) {
      const std::string name = has_waker && entry.frames.empty()
                                   ? thread_in(text.substr(kWaker.size()), " ", "").name
                                   : std::string(frame_in(text));
      entry.frames.push_back(entries_.frame(name));
    }
    entries_.add(std::move(thread.name), thread.tid, std::move(entry));
  }

  // The separators are those of the tools' own folded output: "--" before a waker's frames, and
  // "-" between the user's and the kernel's.
  static std::string_view frame_in(std::string_view text) {
    if (text.find_first_not_of("- \t") != std::string_view::npos) return bcc_function_in(text);
    return text.find_first_of(" \t") != std::string_view::npos ? "--" : "-";
  }

  BccThread take_thread() {
    if (block_.empty()) return {};
    const std::string_view last = block_.back();
    BccThread thread;
    if (last.starts_with(kTarget)) {
      thread = thread_in(trim(last.substr(kTarget.size())), " ", "");
    } else if (last.starts_with("- ") || last.starts_with("-\t")) {
      thread = thread_in(last.substr(2), "(", ")");
    } else if (event_ == kOffCpu) {
      thread.name = last;  // As offcputime printed it until 2016.
    } else if (thread = thread_in(last, " [", "]"); thread.tid == Tid{}) {
      return {};  // stackcount names a thread only with -P.
    }
    block_.pop_back();
    return thread;
  }

  Sink& sink_;
  Lines lines_;
  MapEntries entries_;
  std::string_view event_ = kWeightEvent;
  State state_ = State::unknown;

  std::vector<std::string> block_;  // The lines of the stack that is open, trimmed.
  std::uint64_t first_line_ = 0;
  std::size_t indent_ = 0;
};

Nanos read_bcc(Input& input, Import& import) {
  BccReader(input, import).read();
  return 0;
}

}  // namespace

Format bcc_format() { return {"bcc stacks", recognise_bcc, read_bcc}; }

}  // namespace dwell
