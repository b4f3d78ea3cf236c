#include "read/ftrace/entry.h"

#include <array>
#include <utility>

#include "read/printed/scan.h"

namespace dwell::ftrace {
namespace {

using namespace scan;

constexpr std::size_t kCommWidth = 16;
constexpr std::size_t kLatencyCommWidth = 8;

// "(  123)", or "(-----)" if it is unknown.
void take_tgid(std::string_view& text, Occasion& at) {
  std::string_view rest = text;
  if (!take(rest, "(")) return;
  skip_blanks(rest);
  take_while(rest, [](char c) { return c == '-'; });
  const auto tgid = take_number<std::int32_t>(rest);
  if (!take(rest, ")")) return;
  if (tgid) at.pid = Pid{*tgid};
  skip_blanks(rest);
  text = rest;
}

// "dNh2.": interrupts off, need to reschedule, context, and then depths.
bool take_flags(std::string_view& text, Occasion& at) {
  if (text.empty() || is_digit(text.front())) return false;
  const std::string_view flags =
      take_while(text, [](char c) { return c == '.' || is_name_letter(c); });
  if (flags.size() >= 3) at.in_interrupt = flags[2] != '.';
  return flags.size() >= 3;
}

// "12.000345:", the latency layout's "345us+:", or a counter's "12345:".
bool take_time(std::string_view& text, TraceEntry& entry) {
  constexpr Nanos kLatest = std::numeric_limits<Nanos>::max() / 2;
  skip_blanks(text);
  const std::size_t colon = text.find(':');
  if (colon == kNowhere) return false;
  std::string_view word = text.substr(0, colon);
  text.remove_prefix(colon + 1);
  if (const auto time = seconds(word)) {
    entry.at.ts = *time;
    return *time != kNoTime;
  }
  const auto count = take_number<std::uint64_t>(word);
  entry.counter_clock = word.empty();
  if (!count || !(word.empty() || (word.starts_with("us") && word.size() <= 3))) return false;
  const Nanos unit = entry.counter_clock ? 1 : kMicrosecond;
  if (*count > static_cast<std::uint64_t>(kLatest / unit)) return false;
  entry.at.ts = static_cast<Nanos>(*count) * unit;
  return true;
}

// From after the hyphen to after the time. Returns the width to which the name is padded, or 0.
std::size_t take_context(std::string_view& text, TraceEntry& entry) {
  const auto tid = take_number<std::int32_t>(text);
  if (!tid || skip_blanks(text) == 0) return 0;
  entry.at.tid = Tid{*tid};
  take_tgid(text, entry.at);
  const bool bracketed = take(text, "[");
  entry.at.cpu = take_number<std::uint32_t>(text);
  if (!entry.at.cpu || (bracketed && !take(text, "]"))) return 0;
  if (bracketed) {
    skip_blanks(text);
    take_tgid(text, entry.at);  // Its place in Linux 4.13.
  }
  if (!take_flags(text, entry.at) && !bracketed) return 0;
  if (!take_time(text, entry)) return 0;
  return bracketed ? kCommWidth : kLatencyCommWidth;
}

void read_comm(std::string_view text, std::size_t width, TraceEntry& entry) {
  // An instance's name stands before the padded field. Android may have longer names instead.
  if (text.size() > width) {
    const std::size_t colon = text.rfind(": ", text.size() - width - 1);
    if (colon != kNowhere) text.remove_prefix(colon + 2);
  }
  skip_blanks(text);
  if (text != "<...>" && text != "<idle>") entry.at.comm = text;
}

bool is_symbol_letter(char c) { return is_name_letter(c) || c == '.'; }

// What trace-cmd shows as an event, and the kernel in a form of its own.
void read_special_event(TraceEntry& entry) {
  const bool has_frames = entry.payload.empty() || entry.payload.starts_with("=>") ||
                          entry.payload.starts_with("<stack trace");
  if (entry.name == "function" && !contains(entry.payload, "=")) entry.kind = EntryKind::function;
  if (entry.name == "kernel_stack" && has_frames) entry.kind = EntryKind::kernel_stack;
  if (entry.name == "user_stack" && has_frames) entry.kind = EntryKind::user_stack;
}

bool read_body(std::string_view text, TraceEntry& entry) {
  text = stripped(text);
  // trace-cmd report --ts-diff
  if (text.starts_with("(+")) take_first_word(text);
  skip_blanks(text);
  if (text == "<stack trace>" || text == "<user stack trace>") {
    entry.kind = text[1] == 's' ? EntryKind::kernel_stack : EntryKind::user_stack;
    return true;
  }
  const std::string_view whole = text;
  entry.name = take_while(text, is_symbol_letter);
  if (entry.name.empty()) return false;
  if (take(text, ":")) {
    entry.payload = stripped(text);
    read_special_event(entry);
    // perf has "sched:sched_switch:" here.
    return text.empty() || is_blank(text.front());
  }
  // A traced function may be followed by its arguments too, as "(name=value)".
  const bool is_function = contains(text, " <-") && !contains(text, "\"");
  if (!is_function && entry.name.starts_with("sys_") && !text.empty()) {
    entry.name.remove_prefix(4);
    entry.kind = take(text, " -> ") ? EntryKind::call_exit : EntryKind::call_entry;
    const bool closed =
        entry.kind == EntryKind::call_exit || (take(text, "(") && take_last(text, ")"));
    entry.payload = text;
    return closed;
  }
  entry.kind = EntryKind::function;
  entry.payload = whole;
  return is_function || text.empty() || text.starts_with("+0x") || text.starts_with(" <") ||
         text.starts_with(" [");
}

}  // namespace

std::optional<TraceEntry> parse_entry(std::string_view line) {
  // A name may hold hyphens and digits, so each hyphen is tried.
  for (std::size_t at = 0; (at = line.find('-', at)) != kNowhere; ++at) {
    TraceEntry entry;
    std::string_view text = line.substr(at + 1);
    const std::size_t width = take_context(text, entry);
    if (width == 0) continue;
    if (!read_body(text, entry)) return std::nullopt;
    read_comm(line.substr(0, at), width, entry);
    return entry;
  }
  return std::nullopt;
}

std::optional<LostEntries> parse_lost(std::string_view line) {
  const std::size_t start = line.find("CPU:");
  if (start == kNowhere) return std::nullopt;
  line = stripped(line.substr(start + 4));
  const auto cpu = take_number<std::uint32_t>(line);
  if (!cpu || !take(line, " [") || !take_last(line, "]")) return std::nullopt;
  if (!take(line, "LOST ") && !take_last(line, " DROPPED")) return std::nullopt;
  return LostEntries{*cpu, take_number<std::uint64_t>(line).value_or(1)};
}

std::string_view subsystem_of(std::string_view event) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 19> kByPrefix{
      {{"sched_", "sched"},
       {"sys_enter_", "syscalls"},
       {"sys_exit_", "syscalls"},
       {"sys_e", "raw_syscalls"},
       {"irq_handler_", "irq"},
       {"softirq_", "irq"},
       {"tasklet_", "irq"},
       {"block_", "block"},
       {"task_", "task"},
       {"hrtimer_", "timer"},
       {"timer_", "timer"},
       {"workqueue_", "workqueue"},
       {"signal_", "signal"},
       {"cpu_idle", "power"},
       {"cpu_frequency", "power"},
       {"local_timer_", "irq_vectors"},
       {"reschedule_", "irq_vectors"},
       {"call_function_", "irq_vectors"},
       {"ipi_", "ipi"}}};
  for (const auto& [prefix, subsystem] : kByPrefix) {
    if (event.starts_with(prefix)) return subsystem;
  }
  return {};
}

}  // namespace dwell::ftrace
