// The forms in which tracepoints are printed: by the kernel, by libtraceevent's plugins, and raw
// (`trace-cmd report -R`), which is always key=value.
#include "read/printed/printed_fields.h"
#include "read/printed/scan.h"

namespace dwell {
namespace {

using namespace scan;

// Of "key" in "key=value" or "key: value"; 0 if the text starts otherwise.
std::size_t key_size(std::string_view text, std::string_view sign) {
  const std::string_view key = take_while(text, is_name_letter);
  return !key.empty() && !is_digit(key.front()) && text.starts_with(sign) ? key.size() : 0;
}

// The space before the next "key=" or "[key=".
std::size_t end_of_value(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ' ') continue;
    std::string_view next = text.substr(at + 1);
    take(next, "[");
    if (key_size(next, "=") > 0) return at;
  }
  return text.size();
}

// A thread may be called "a pid=1". Its name has at most 15 bytes, and its pid comes next.
std::size_t end_of_comm(std::string_view key, std::string_view text) {
  constexpr std::size_t kLongestComm = 15;
  take_last(key, "comm");
  for (std::size_t at = std::min(kLongestComm + 1, text.size()); at-- > 0;) {
    std::string_view next = text.substr(at);
    if (take(next, " ") && take(next, key) && take(next, "pid=")) return at;
  }
  return end_of_value(text);
}

// Where ", " ends a system call's argument. Since Linux 6.19 one may have a string in quotes.
std::size_t end_of_argument(std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // Quotes within it are not escaped, so only one before ", NAME: " closes it.
    if (!text.substr(at).starts_with(", ")) {
      quoted |= text[at] == '"';
    } else if (!quoted || ((text[at - 1] == '"' || text.substr(0, at).ends_with("\"...")) &&
                           key_size(text.substr(at + 2), ": ") > 0)) {
      return at;
    }
  }
  return text.size();
}

// "FUTEX_WAKE|FUTEX_PRIVATE_FLAG"
std::uint64_t futex_operation(std::string_view text) {
  constexpr std::array<std::string_view, 14> kCommands{
      "WAIT",           "WAKE",      "FD",         "REQUEUE",     "CMP_REQUEUE", "WAKE_OP",
      "LOCK_PI",        "UNLOCK_PI", "TRYLOCK_PI", "WAIT_BITSET", "WAKE_BITSET", "WAIT_REQUEUE_PI",
      "CMP_REQUEUE_PI", "LOCK_PI2"};
  take(text, "FUTEX_");
  const auto command =
      std::find(kCommands.begin(), kCommands.end(), text.substr(0, text.find('|')));
  return (command - kCommands.begin()) | (contains(text, "PRIVATE_FLAG") ? 128 : 0) |
         (contains(text, "CLOCK_REALTIME") ? 256 : 0);
}

}  // namespace

bool is_message(std::string_view event) {
  return event == "tracing_mark_write" || event == "print" || event == "bprint" || event == "bputs";
}

bool PrintedFields::parse(std::string_view event, std::string_view payload) {
  clear();
  payload_ = payload = stripped(payload);
  if (event == "sched_switch") return read_switch(payload);
  if (event == "sched_waking" || event == "sched_wakeup" || event == "sched_wakeup_new") {
    return read_wakeup(payload);
  }
  if (event == "sys_enter") return read_numbered_entry(payload);
  if (event == "sys_exit") return read_numbered_exit(payload);
  if (event.starts_with("sys_enter_")) return read_named_entry(payload);
  if (event.starts_with("sys_exit_")) return read_named_exit(payload);
  if (is_message(event)) {
    add_text("buf", payload);
    return true;
  }
  if (event.starts_with("block_")) {
    if (read_block(payload)) return true;
    fields_.clear();
  }
  read_pairs(payload);
  if (event == "block_rq_issue" || event == "block_rq_complete") return number("dev").has_value();
  if (event.starts_with("irq_handler_")) return number("irq").has_value();
  return !event.starts_with("softirq_") || !fields_.empty();
}

void PrintedFields::read_pairs(std::string_view payload) {
  if (!payload.empty() && key_size(payload, "=") == 0) {
    add_text("text", payload);
    payload.remove_prefix(end_of_value(payload));
  }
  while (!payload.empty()) {
    take(payload, " ");
    const bool bracketed = take(payload, "[");
    const std::string_view key = take_while(payload, is_name_letter);
    take(payload, "=");
    const bool is_comm = key.ends_with("comm");
    std::string_view value =
        payload.substr(0, is_comm ? end_of_comm(key, payload) : end_of_value(payload));
    payload.remove_prefix(value.size());
    if (!is_comm) {
      skip_last_blanks(value);
      for (const std::string_view tail : {" ==>", " [ns]", ","}) take_last(value, tail);
    }
    if (bracketed) take_last(value, "]");
    add(key, value);
  }
}

// "comm:pid [prio]", taken from the right since a name may hold anything.
bool PrintedFields::read_task(std::string_view task, std::string_view comm, std::string_view pid,
                              std::string_view prio) {
  std::string_view priority = take_last_word(task);
  if (!take(priority, "[") || !take_last(priority, "]") || !take_last(task, " ")) return false;
  const std::string_view id = take_last_while(task, is_digit);
  if (id.empty() || !take_last(task, ":")) return false;
  add_text(comm, task);
  add(pid, id);
  add(prio, priority);
  return true;
}

// The plugin's form is "comm:pid [prio] S ==> comm:pid [prio]".
bool PrintedFields::read_switch(std::string_view payload) {
  if (payload.starts_with("prev_comm=")) {
    read_pairs(payload);
    return number("prev_pid") && find("prev_state") != nullptr && number("next_pid") &&
           find("next_prio") != nullptr;
  }
  constexpr std::string_view kArrow = " ==> ";
  for (std::size_t at = 0; (at = payload.find(kArrow, at)) != kNowhere; ++at) {
    std::string_view before = payload.substr(0, at);
    const std::string_view state = take_last_word(before);
    if (!read_task(before, "prev_comm", "prev_pid", "prev_prio")) continue;
    add_text("prev_state", state);
    return read_task(payload.substr(at + kArrow.size()), "next_comm", "next_pid", "next_prio");
  }
  return false;
}

// The plugin's form is "comm:pid [prio] success=1 CPU:003", where `success` may be missing or be a
// complaint that it is.
bool PrintedFields::read_wakeup(std::string_view payload) {
  if (payload.starts_with("comm=")) {
    read_pairs(payload);
    return number("pid") && find("prio") != nullptr;
  }
  const std::size_t end = payload.rfind(']') + 1;
  if (!read_task(payload.substr(0, end), "comm", "pid", "prio")) return false;
  for (payload.remove_prefix(end); !payload.empty();) {
    std::string_view word = take_first_word(payload);
    if (take(word, "success=")) add("success", word);
    if (take(word, "CPU:")) add("target_cpu", word);
  }
  return true;
}

// "NR 202 (7f00, 80, 0, 0, 0, 0)", or raw "id=202 args=ARRAY[00, 7f, …]".
bool PrintedFields::read_numbered_entry(std::string_view payload) {
  if (payload.starts_with("id=") && !contains(payload, " args=ARRAY[")) {
    read_pairs(payload);
    return number("id") && find("args") != nullptr;
  }
  const bool raw = take(payload, "id=");
  if (!raw && !take(payload, "NR ")) return false;
  add("id", take_first_word(payload));
  if (!take(payload, raw ? " args=ARRAY[" : " (") || !take_last(payload, raw ? "]" : ")")) {
    return false;
  }
  // Raw, there is a byte to each four characters. Their order is not told; little-endian is usual.
  const std::size_t per_argument = raw ? (payload.size() + 2) / 4 / arguments_.size() : 1;
  if (per_argument == 0 || per_argument > sizeof(std::uint64_t)) return false;
  while (!payload.empty()) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < per_argument; ++i) {
      std::string_view word = take_first_word(payload);
      take_last(word, ",");
      const auto part = hex_number(word);
      if (!part) return false;
      value |= *part << (8 * i);
    }
    add_argument(value);
  }
  has_args_field_ = true;
  return number("id").has_value();
}

// "NR 202 = -11"
bool PrintedFields::read_numbered_exit(std::string_view payload) {
  if (take(payload, "NR ")) {
    add("id", take_first_word(payload));
    if (take(payload, " = ")) add("ret", payload);
  } else {
    read_pairs(payload);
  }
  return number("id") && number("ret");
}

// "uaddr: 7f00, op: 0x80". Numbers are hex with or without 0x.
bool PrintedFields::read_named_entry(std::string_view payload) {
  if (key_size(payload, "=") > 0) {
    read_pairs(payload);
    for (const Field& field : fields_) {
      const bool is_number = &field == fields_.data() && field.name.ends_with("nr");
      if (!is_number) add_argument(field.bits);
    }
    return true;
  }
  while (!payload.empty()) {
    const std::string_view argument = payload.substr(0, end_of_argument(payload));
    payload.remove_prefix(argument.size());
    take(payload, ", ");
    const std::size_t colon = argument.find(": ");
    if (colon == kNowhere) {
      // A futex's operation may be decoded too, and then has no name.
      if (!argument.starts_with("FUTEX_")) return false;
      add_text("op", argument);
      add_argument(futex_operation(argument));
      continue;
    }
    // The option `verbose` puts a type before the name.
    const std::string_view name = last_word(argument.substr(0, colon));
    const std::string_view value = argument.substr(colon + 2);
    const std::string_view word = first_word(value);
    // Since Linux 6.19 some are decoded: flags by name, which leaves no number, and modes in octal.
    const bool octal = name == "mode" && word.size() == 4 && word.front() == '0';
    const auto bits = octal ? parse_integer<std::uint64_t>(word, 8) : hex_number(word);
    add_argument(bits.value_or(0));
    if (bits && word == value) {
      add_unsigned(name, *bits);
    } else {
      add_text(name, value);
    }
  }
  return true;
}

// "0xfffffffffffffff5"
bool PrintedFields::read_named_exit(std::string_view payload) {
  if (!payload.starts_with("0x")) {
    read_pairs(payload);
    return number("ret").has_value();
  }
  const auto bits = hex_number(first_word(payload));
  if (!bits) return false;
  // An error of a 32-bit kernel. No page or count lies that close below 4 GB.
  const bool narrow_error = *bits > 0xfffff000 && *bits <= 0xffffffff;
  add_signed("ret",
             narrow_error ? static_cast<std::int32_t>(*bits) : static_cast<std::int64_t>(*bits));
  return true;
}

// "8,0 WS 4096 (cmd) 1234 + 8 be,0,4 [comm]". A completion has no bytes and ends in [error], a bio
// has no (cmd) either, and the priority came with Linux 6.11.
bool PrintedFields::read_block(std::string_view payload) {
  constexpr int kMinorBits = 20;
  const auto major = take_number<std::uint32_t>(payload);
  if (!major || !take(payload, ",")) return false;
  const auto minor = take_number<std::uint32_t>(payload);
  if (!minor || !take(payload, " ")) return false;
  add_unsigned("dev", std::uint64_t{*major} << kMinorBits | *minor);
  add_text("rwbs", take_while(payload, is_name_letter));

  const std::size_t plus = payload.find(" + ");
  if (plus == kNowhere) return false;
  std::string_view before = payload.substr(0, plus);
  payload.remove_prefix(plus + 3);
  const auto sector = parse_integer<std::uint64_t>(take_last_word(before));
  const auto sectors = take_number<std::uint32_t>(payload);
  if (!sector || !sectors) return false;
  add_unsigned("sector", *sector);
  add_unsigned("nr_sector", *sectors);
  before = stripped(before);
  const auto bytes = take_number<std::uint32_t>(before);
  if (bytes) add_unsigned("bytes", *bytes);
  skip_blanks(before);
  if (take(before, "(") && take_last(before, ")")) add_text("cmd", before);

  skip_blanks(payload);
  if (!payload.starts_with('[')) add_text("ioprio", take_first_word(payload));
  skip_blanks(payload);
  if (!take(payload, "[") || !take_last(payload, "]")) return false;
  add(!bytes && parse_integer<std::int32_t>(payload) ? "error" : "comm", payload);
  return true;
}

}  // namespace dwell
