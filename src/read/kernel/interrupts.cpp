#include "read/kernel/interrupts.h"

#include <array>
#include <utility>

namespace dwell::timeline {
namespace {

// From a request's completion to the wake-up that it causes, in a file without interrupt events.
constexpr Nanos kLongestCompletion = 100 * kMicrosecond;

constexpr auto kSoftirqs = std::to_array<std::pair<std::string_view, WakerKind>>({
    {"HI", WakerKind::irq},
    {"TIMER", WakerKind::timer},
    {"NET_TX", WakerKind::network},
    {"NET_RX", WakerKind::network},
    {"BLOCK", WakerKind::disk},
    {"IRQ_POLL", WakerKind::irq},
    {"TASKLET", WakerKind::irq},
    {"SCHED", WakerKind::irq},
    {"HRTIMER", WakerKind::timer},
    {"RCU", WakerKind::irq},
});

}  // namespace

Interrupts::OneCpu* Interrupts::cpu_at(std::uint32_t cpu) {
  if (cpu == trace::kNoCpu) return nullptr;
  if (cpu >= cpus_.size()) cpus_.resize(cpu + 1);
  return &cpus_[cpu];
}

void Interrupts::leave(Moment at, Handler& handler, trace::InterruptKind kind) {
  if (const std::optional<Nanos> since = std::exchange(handler.since, std::nullopt)) {
    outlet_.send(at.ts, at.cpu, trace::Interrupt{at.ts - *since, kind, handler.name});
  }
}

void Interrupts::on(Moment at, const Meaning& meaning, const HitFields& fields) {
  OneCpu* cpu = cpu_at(at.cpu);
  if (cpu == nullptr) return;
  if (meaning.role == Role::irq_entry || meaning.role == Role::vector_entry) {
    std::string_view name = meaning.subject;
    if (name.empty()) {
      name = meaning.role == Role::irq_entry ? fields.text("name").value_or("irq") : "ipi";
    }
    const bool is_timer = name.find("timer") != name.npos;
    cpu->hard = {at.ts, is_timer ? WakerKind::timer : WakerKind::irq, std::string(name)};
  } else if (meaning.role == Role::softirq_entry) {
    const auto number = static_cast<std::uint64_t>(fields.number("vec").value_or(-1));
    const auto [name, cause] = number < kSoftirqs.size()
                                   ? kSoftirqs[number]
                                   : std::pair(std::string_view("softirq"), WakerKind::irq);
    cpu->hard.since.reset();
    cpu->soft = {at.ts, cause, std::string(name)};
  } else if (meaning.role == Role::irq_exit) {
    leave(at, cpu->hard, trace::InterruptKind::hard);
  } else if (meaning.role == Role::softirq_exit) {
    leave(at, cpu->soft, trace::InterruptKind::soft);
  }
  cpu->in_timer = meaning.role == Role::timer_entry;
  cpu->completed_request.reset();
}

void Interrupts::request_completed(Moment at) {
  OneCpu* cpu = cpu_at(at.cpu);
  if (cpu == nullptr) return;
  (cpu->hard.since ? cpu->hard : cpu->soft).cause = WakerKind::disk;
  cpu->completed_request = at.ts;
}

void Interrupts::leave_all(std::uint32_t cpu) {
  if (cpu >= cpus_.size()) return;
  OneCpu& state = cpus_[cpu];
  state.hard.since = state.soft.since = state.completed_request = std::nullopt;
  state.in_timer = false;
}

std::optional<WakerKind> Interrupts::cause(Moment at, bool in_interrupt) {
  if (const OneCpu* cpu = cpu_at(at.cpu)) {
    if (cpu->in_timer) return WakerKind::timer;
    if (cpu->hard.since) return cpu->hard.cause;
    if (cpu->soft.since) return cpu->soft.cause;
    if (cpu->completed_request && at.ts - *cpu->completed_request < kLongestCompletion) {
      return WakerKind::disk;
    }
  }
  return in_interrupt ? std::optional(WakerKind::irq) : std::nullopt;
}

}  // namespace dwell::timeline
