#include "read/perf_script/heading.h"

#include "read/printed/scan.h"

namespace dwell::perf_script {
namespace {

using namespace scan;

constexpr std::string_view kSideBand = "PERF_RECORD_";
// What perf pads these fields to. Widths tell numbers apart where nothing else does.
constexpr std::size_t kPeriodWidth = 10;
constexpr std::size_t kAddressWidth = 16;

// The next colon that ends a word.
std::size_t find_colon(std::string_view line, std::size_t from) {
  for (std::size_t at = from; (at = line.find(':', at)) != kNowhere; ++at) {
    if (at + 1 == line.size() || is_blank(line[at + 1])) return at;
  }
  return kNowhere;
}

bool is_cpu(std::string_view word) {
  return take(word, "[") && take_last(word, "]") && word.size() >= 3 &&
         parse_integer<std::int32_t>(word);
}

// "12" or "10/12"; -1 is a task that has gone.
bool read_ids(std::string_view word, Occasion& at) {
  const std::size_t slash = word.find('/');
  const auto tid = parse_integer<std::int32_t>(word.substr(slash + 1));
  const auto pid = slash == kNowhere ? -1 : parse_integer<std::int32_t>(word.substr(0, slash));
  if (!tid || !pid || *tid < -1) return false;
  if (*pid >= 0) at.pid = Pid{*pid};
  at.tid = Tid{*tid};
  return true;
}

bool is_column(std::string_view word) {
  Occasion ignored;
  return is_cpu(word) || read_ids(word, ignored);
}

// The fields `misc` and `tod`.
void drop_unused_columns(std::string_view& text) {
  std::string_view before = text;
  std::string_view word = take_last_word(before);
  if (word.size() >= 8 && word[2] == ':' && word[5] == ':' && last_word(before).size() == 10) {
    take_last_word(before);
    text = before;
    word = take_last_word(before);
  }
  const auto is_misc = [](char c) { return std::string_view("KUHGgMESp").find(c) != kNowhere; };
  if (consists_of(word, is_misc) && is_column(last_word(before))) text = before;
}

// From the right, since a thread's name may hold anything.
void read_task(std::string_view text, bool ids, Occasion& at) {
  drop_unused_columns(text);
  if (is_cpu(last_word(text))) {
    const std::string_view word = take_last_word(text);
    at.cpu = parse_integer<std::uint32_t>(word.substr(1, word.size() - 2));
  }
  if (ids && read_ids(last_word(text), at)) take_last_word(text);
  at.comm = stripped(text);
}

std::optional<std::int64_t> period_of(std::string_view word) {
  return consists_of(word, is_digit) ? parse_integer<std::int64_t>(word) : std::nullopt;
}

// Without a time between them, a period differs from a thread id only by its padding.
void read_untimed(std::string_view text, bool ids, Heading& heading) {
  std::string_view before = text;
  const std::string_view word = take_last_word(before);
  const std::size_t width = word.size() + skip_last_blanks(before);
  const std::string_view previous = last_word(before);
  if (width >= kPeriodWidth || (is_column(previous) && !consists_of(previous, is_digit))) {
    heading.period = period_of(word);
  }
  heading.at.ts = kNoTime;
  read_task(heading.period ? before : text, ids, heading.at);
}

void read_after_time(std::string_view text, Heading& heading) {
  heading.rest = text;
  std::string_view after = text;
  std::string_view word = take_first_word(after);
  const bool is_address = text.size() - after.size() > kAddressWidth + 1;
  const auto period = period_of(word);
  if (period && (!is_address || first_word(after).ends_with(':'))) {
    heading.period = period;
    heading.rest = after;
    word = take_first_word(after);
  }
  if (!word.starts_with(kSideBand) && take_last(word, ":")) {
    heading.event = word;
    heading.rest = after;
  }
}

// Whether the word that ends at `colon` is an event, and not part of a name such as "tmux: server".
bool is_event(std::string_view line, std::size_t colon) {
  std::string_view before = line.substr(0, colon);
  const std::string_view word = take_last_word(before);
  if (word.empty()) return false;
  drop_unused_columns(before);
  if (is_column(last_word(before))) return true;
  std::string_view after = line.substr(colon + 1);
  const std::size_t padding = skip_blanks(after);
  return after.empty() || padding + take_while(after, is_hex).size() > kAddressWidth ||
         (contains(word, ":") && !contains(word, "::") && is_name_letter(word.front()));
}

bool is_modifier(char c) { return std::string_view("ukhIGHpPSDWebRX").find(c) != kNowhere; }

}  // namespace

bool Heading::is_side_band() const {
  return event.empty() && stripped(rest).starts_with(kSideBand);
}

std::optional<Heading> parse_heading(std::string_view line, bool ids) {
  Heading heading;
  for (std::size_t colon = 0; (colon = find_colon(line, colon)) != kNowhere; ++colon) {
    std::string_view before = line.substr(0, colon);
    const auto time = seconds(take_last_word(before));
    if (!time) continue;
    heading.at.ts = *time;
    heading.timed = true;
    read_task(before, ids, heading.at);
    read_after_time(line.substr(colon + 1), heading);
    return heading;
  }
  if (const std::size_t at = line.find(kSideBand); at != kNowhere) {
    read_untimed(line.substr(0, at), ids, heading);
    heading.rest = line.substr(at);
    return heading;
  }
  for (std::size_t colon = 0; (colon = find_colon(line, colon)) != kNowhere; ++colon) {
    if (!is_event(line, colon)) continue;
    std::string_view before = line.substr(0, colon);
    heading.event = take_last_word(before);
    heading.rest = line.substr(colon + 1);
    read_untimed(before, ids, heading);
    return heading;
  }
  return std::nullopt;
}

Heading parse_bare_heading(std::string_view line, bool ids) {
  Heading heading;
  std::string_view task = line;
  take_location(task, false);
  heading.rest = line.substr(task.size());
  read_untimed(task, ids, heading);
  return heading;
}

std::string_view take_location(std::string_view& rest, bool after_payload) {
  // The last padded address: the fields `addr`, `data_src` and `weight` look the same.
  std::size_t start = kNowhere;
  for (std::string_view text = rest; !text.empty();) {
    const std::size_t at = rest.size() - text.size();
    const std::string_view word = take_first_word(text);
    const std::size_t width = rest.size() - text.size() - at;
    if (width > kAddressWidth && word.size() <= kAddressWidth && consists_of(word, is_hex)) {
      start = at;
    }
  }
  if (start == kNowhere) return {};
  const std::string_view location = stripped(rest.substr(start));
  if (after_payload && !location.ends_with(')')) {
    // A payload may have pointers too. Without a module, only a lone symbol marks the address.
    std::string_view symbol = location;
    take_first_word(symbol);
    symbol = stripped(symbol);
    if (symbol.empty() || symbol.find_first_of(" =") != kNowhere) return {};
  }
  rest = rest.substr(0, start);
  return location;
}

std::optional<TracepointName> tracepoint_of(const Heading& heading) {
  std::string_view event = heading.event;
  const std::string_view payload = stripped(heading.rest);
  const std::size_t colon = event.find(':');
  if (colon == kNowhere) {
    // Early versions of perf leave out the subsystem, and -F may leave out the event.
    if (event.empty() && payload.starts_with("prev_comm=")) return {{"sched", "sched_switch"}};
    const std::string_view word = first_word(payload);
    if (event.empty() || word.empty() || consists_of(word, is_hex)) return std::nullopt;
    return {{{}, event}};
  }
  const std::string_view subsystem = event.substr(0, colon);
  event.remove_prefix(colon + 1);
  const std::string_view name = take_while(event, is_name_letter);
  if (name.empty() || consists_of(name, is_modifier) || subsystem == "mem" ||
      contains(subsystem, "/")) {
    return std::nullopt;
  }
  // libpfm names counters EVENT:UMASK.
  if (heading.period > 1) {
    std::string_view fields = heading.rest;
    take_location(fields, false);
    if (stripped(fields).empty()) return std::nullopt;
  }
  return {{subsystem, name}};
}

}  // namespace dwell::perf_script
