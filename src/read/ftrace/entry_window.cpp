#include "read/ftrace/entry_window.h"

#include <map>
#include <utility>

#include "read/ftrace/stack_lines.h"
#include "read/printed/scan.h"
#include "read/printed/surroundings.h"

namespace dwell::ftrace {
namespace {

// Taking a stack lasts some microseconds, in which hundreds of CPUs write fewer entries than this.
constexpr std::size_t kWindow = 2048;
// The kernel's limit is a page.
constexpr std::size_t kLongestMessage = 65'536;

}  // namespace

EntryWindow::EntryWindow(Timeline& timeline, Problems& problems)
    : timeline_(timeline), problems_(problems), ring_(kWindow) {}

EntryWindow::Held* EntryWindow::held(std::uint64_t number) {
  return number > emitted_ ? &ring_[number % kWindow] : nullptr;
}

void EntryWindow::add(const TraceEntry& entry, std::uint64_t line, bool cut) {
  if (added_ - emitted_ == kWindow) emit(ring_[++emitted_ % kWindow]);
  Held& slot = *held(++added_);
  slot.entry = entry;
  slot.comm = entry.at.comm;
  // The events' own names, which trace-cmd and perf print too.
  if (entry.kind == EntryKind::call_entry) slot.name.assign("sys_enter_").append(entry.name);
  if (entry.kind == EntryKind::call_exit) slot.name.assign("sys_exit_").append(entry.name);
  if (entry.kind == EntryKind::function) slot.name = "function";
  if (entry.kind == EntryKind::tracepoint) slot.name = entry.name;
  slot.payload = entry.payload;
  slot.kernel.clear();
  slot.user.clear();
  slot.line = line;
  slot.cut = cut;
  const std::uint32_t cpu = entry.at.cpu.value_or(0);
  slot.previous_on_cpu = std::exchange(last_on_cpu_[cpu], added_);
  const auto lost = lost_.extract(cpu);
  slot.lost_before = lost ? lost.mapped() : 0;
}

EntryWindow::Frames& EntryWindow::frames_for(const TraceEntry& stack, std::uint64_t line) {
  const bool kernel = stack.kind == EntryKind::kernel_stack;
  const auto part_of = [kernel](Held& slot) -> Frames& { return kernel ? slot.kernel : slot.user; };
  const std::uint32_t cpu = stack.at.cpu.value_or(0);
  // An interrupt's events may come between, each with its own stack.
  Held* owner = lost_.contains(cpu) ? nullptr : held(last_on_cpu_[cpu]);
  while (owner != nullptr && owner->entry.at.in_interrupt == true &&
         stack.at.in_interrupt == false) {
    owner = held(owner->previous_on_cpu);
  }
  if (owner != nullptr && owner->entry.at.tid == stack.at.tid && part_of(*owner).empty()) {
    return part_of(*owner);
  }
  // Its event was overwritten or filtered out, or a trigger asked for the stack alone.
  add({.at = stack.at,

       .name = kernel ? "kernel_stack" : "user_stack"},
      line, false);
  return part_of(*held(added_));
}

bool EntryWindow::continue_message(std::string_view line) {
  Held* last = held(added_);
  if (last == nullptr || !is_message(last->name) || last->payload.size() > kLongestMessage) {
    return false;
  }
  last->payload.append("\n").append(line);
  return true;
}

void EntryWindow::flush() {
  while (emitted_ < added_) emit(ring_[++emitted_ % kWindow]);
  for (const auto& [cpu, count] : std::map(lost_.begin(), lost_.end())) {
    timeline_.lost(now_, cpu, count);
  }
  lost_.clear();
}

bool EntryWindow::read_fields(const Held& held) {
  if (held.entry.kind != EntryKind::function) return fields_.parse(held.name, held.payload);
  fields_.clear();
  std::string_view text = held.payload;
  fields_.add_text("ip", kernel_function_in(text));
  if (const std::size_t arrow = text.rfind(" <-"); arrow != scan::kNowhere) {
    text.remove_prefix(arrow + 3);
    scan::take(text, "-");  // trace-cmd's arrow is longer.
    fields_.add_text("parent_ip", kernel_function_in(text));
  }
  return true;
}

void EntryWindow::emit(Held& held) {
  Occasion at = held.entry.at;
  now_ = at.ts;
  if (held.lost_before > 0) timeline_.lost(at.ts, at.cpu, held.lost_before);
  if (!read_fields(held)) {
    if (!held.cut) count_unreadable(problems_, held.line);
    return;
  }
  at.comm = held.comm;
  held.kernel.insert(held.kernel.end(), held.user.begin(), held.user.end());
  const RawStack stack{.ts = at.ts, .named = held.kernel};
  const bool own =
      is_message(held.name) || held.name == "function" || held.name.ends_with("_stack");
  timeline_.hit(at, own ? "ftrace" : subsystem_of(held.name), held.name, fields_,
                held.kernel.empty() ? nullptr : &stack);
}

}  // namespace dwell::ftrace
