// What is known of one event: its call, its wait, who ended that, and both stacks.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/timeline/events.h"
#include "model/state.h"

namespace dwell::timeline {

struct CallDetails {
  Item item;
  std::vector<std::uint64_t> arguments;
  std::optional<std::int64_t> result;
  Nanos off_cpu_ns = 0;
  bool clipped = false;
};

struct WaitDetails {
  Nanos ts = 0;
  Nanos dur = 0;
  Nanos runqueue_ns = 0;
  State state = State::unknown;
  std::string syscall;
  std::string lock;
  std::optional<double> count;  // The waits that it stands for, if it has a row in `waits`.
  bool ended = true;
};

struct WakerDetails {
  WakerKind kind = WakerKind::thread;
  Nanos ts = 0;
  std::optional<ThreadId> thread;
  std::optional<std::uint32_t> cpu;  // That of the interrupt, if only one CPU was in one then.
};

struct StackFrame {
  std::string name;
  std::string source;
  std::string kind;  // As in frame_kinds.
};

struct Details {
  std::optional<ThreadId> thread;  // Whose event it is; of an idle gap, who left the CPU.
  std::optional<CallDetails> call;
  // The wait that it is a part of, a call's longest, or else the one that came before.
  std::optional<WaitDetails> wait;
  std::optional<WakerDetails> waker;
  std::vector<StackFrame> stack;  // Root first.
  // `wait`, `call` or `sample`; for a wait without a stack of its own, `similar wait`.
  std::string_view stack_of;
  std::vector<StackFrame> waker_stack;
  std::optional<Nanos> queue_ns;  // Of a block request.
  std::string fields;             // Of a hit, in JSON.
  std::string sample_event;
  std::optional<std::int64_t> weight;
};

// Any thread may use it.
class Describer {
 public:
  Describer(const Recording& recording, Index& index);

  // Of the calls in a long span, the one at `at` is described.
  Details describe(const Event& event, Nanos at);

 private:
  void describe_thread(const Event& event, Nanos at, Details& details);
  void add_call(const Item& call, Details& details);
  void add_wait(const std::vector<Item>& spans, bool with_stack, Details& details);
  void add_sample(const Item& sample, Details& details);
  void add_call_stack(Details& details);
  void add_similar_stack(Details& details);
  const std::vector<StackFrame>& stack(std::int64_t path);

  Index& index_;
  std::mutex mutex_;
  Recording recording_;
  std::unordered_map<std::int64_t, std::vector<StackFrame>> stacks_;
  std::unordered_map<std::int64_t, std::vector<StackFrame>> frames_;  // By location.
};

// What the waker was doing: a thread's span, or an interrupt.
std::optional<Event> event_of(Index& index, const WakerDetails& waker);

}  // namespace dwell::timeline
