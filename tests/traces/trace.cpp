#include "traces/trace.h"

#include <seccomp.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "ingest/collector.h"
#include "store/recording.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

Nanos time_of(const std::string& text) {
  const std::optional<Nanos> plain = parse_integer<Nanos>(text);
  return plain ? *plain : parse_duration(text, "trace");
}

Tid tid_of(const std::string& text) {
  return text == "idle" ? trace::kIdle : text == "other" ? trace::kOther : Tid{std::stoi(text)};
}

struct Line {
  explicit Line(std::string_view text) {
    for (std::string_view word; !(word = take_word(text)).empty();) {
      const std::size_t equals = word.find('=');
      if (equals == std::string_view::npos) {
        words.emplace_back(word);
      } else {
        keys.emplace(word.substr(0, equals), word.substr(equals + 1));
      }
    }
  }
  std::string get(const std::string& key, const std::string& otherwise = "") const {
    return keys.contains(key) ? keys.at(key) : otherwise;
  }
  Nanos ts() const { return time_of(words.at(0)); }
  const std::string& word(std::size_t index) const { return words.at(index + 2); }
  std::uint64_t number(std::size_t index) const { return std::stoull(word(index), nullptr, 0); }
  Tid tid() const { return tid_of(word(0)); }

  std::vector<std::string> words;
  std::map<std::string, std::string> keys;
};

class Player {
 public:
  Player() { collector_.begin(0); }

  void play(const Line& line) {
    const std::string& verb = line.words.at(1);
    if (verb == "end") return collector_.end(line.ts());
    if (verb == "thread") return thread(line);
    if (verb == "run" || verb == "block") return switch_cpu(line, verb == "run");
    if (verb == "wake") return wake(line);
    if (verb == "enter") return enter(line);
    if (verb == "exit")
      send(line, line.tid(), trace::SyscallExit{line.tid(), std::stoll(line.word(1))});
    if (verb == "exit" || verb == "sample") return later_.push_back(line);
    other(line, verb);
  }

  RecordingBuilder finish() {
    Chunk chunk = collector_.take_chunk();
    Batch& batch = builder_.batch();
    batch.trace = std::move(chunk.trace);
    for (const Chunk::Lock& lock : chunk.locks) batch.locks.push_back(lock.row);
    for (const MetaRow& row : chunk.meta) {
      if (!row.key.starts_with("start_")) batch.meta.push_back(row);
    }
    batch.losses = losses_.all();
    for (const Line& line : later_) add_stack(line);
    for (ThreadRow& thread : batch.threads) {
      thread.times = {};
      thread.start_ts = starts_.at(thread.id);
      for (const SpanRow& span : batch.trace.spans) {
        if (span.thread == thread.id) thread.times[span.state] += span.dur;
      }
    }
    return builder_;
  }

 private:
  std::uint32_t cpu_of(const Line& line, Tid tid) {
    return line.keys.contains("cpu") ? std::stoi(line.get("cpu")) : last_cpu_[tid];
  }

  template <class Body>
  void send(const Line& line, Tid tid, const Body& body) {
    sink_.on(trace::Event{line.ts(), cpu_of(line, tid), body});
  }

  void thread(const Line& line) {
    const Tid tid = line.tid();
    const int pid = std::stoi(line.get("pid", "1"));
    const std::string name = line.get("name", "t" + line.word(0));
    builder_.thread(raw(tid), name, pid);
    // The pipeline's ids count from 1.
    const ThreadId id = builder_.thread_of(raw(tid)).id = static_cast<ThreadId>(starts_.size() + 1);
    starts_[id] = line.ts();
    collector_.on(ThreadStart{line.ts(), Pid{pid}, tid, name});
    const State state = state_named(line.get("state", "running")).value_or(State::unknown);
    const std::uint32_t cpu = last_cpu_[tid] = cpu_of(line, tid);
    send(line, tid, trace::Found{tid, state, cpu});
    if (state == State::running) {
      occupant_[cpu] = tid;
      send(line, tid, trace::Switch{tid, tid});
    } else {
      later_.push_back(line);
    }
  }

  void switch_cpu(const Line& line, bool comes) {
    const std::uint32_t cpu = cpu_of(line, line.tid());
    const Tid known = occupant_.contains(cpu) ? occupant_[cpu] : tid_of(line.get("prev", "idle"));
    const Tid prev = comes ? known : line.tid();
    const Tid next = occupant_[cpu] = comes ? line.tid() : tid_of(line.get("next", "idle"));
    last_cpu_[next] = cpu;
    const auto state = state_named(line.get("state", comes ? "runnable" : "sleeping"));
    sink_.on(trace::Event{line.ts(), cpu,
                          trace::Switch{prev, next, prev > trace::kIdle ? state : std::nullopt}});
    if (!comes) later_.push_back(line);
  }

  void wake(const Line& line) {
    const Tid current = tid_of(line.get("by", "idle"));
    const std::string name = line.get("kind", current == trace::kIdle ? "irq" : "thread");
    auto kind = WakerKind::thread;
    while (name_of(kind) != name) kind = static_cast<WakerKind>(static_cast<int>(kind) + 1);
    const std::uint32_t to = std::stoi(line.get("to", std::to_string(last_cpu_[line.tid()])));
    send(line, current, trace::Wakeup{line.tid(), current, kind, to, line.get("throttled") == "1"});
    last_cpu_[line.tid()] = to;
    waker_stacks_[{line.tid(), line.ts()}] = line.get("stack");
  }

  void enter(const Line& line) {
    trace::SyscallEnter entry{.tid = line.tid(), .clipped = line.get("clipped") == "1"};
    entry.number = parse_integer<int>(line.word(1))
                       .value_or(seccomp_syscall_resolve_name(line.word(1).c_str()));
    for (std::size_t i = 2; i + 2 < line.words.size(); ++i)
      entry.arguments.at(i - 2) = line.number(i);
    send(line, entry.tid, entry);
  }

  void other(const Line& line, const std::string& verb) {
    const Tid by = tid_of(line.get("by", "other"));
    const Nanos dur = time_of(line.get("dur", "0"));
    if (verb == "migrate") {
      const std::uint32_t to = std::stoi(line.get("to"));
      send(line, line.tid(), trace::Migration{line.tid(), to});
      last_cpu_[line.tid()] = to;
    } else if (verb == "affinity") {
      const std::uint64_t mask = line.number(1);
      send(line, line.tid(), trace::Affinity{line.tid(), {&mask, 1}});
    } else if (verb == "irq") {
      const bool soft = line.get("kind") == "soft";
      send(line, by,
           trace::Interrupt{dur, soft ? trace::InterruptKind::soft : trace::InterruptKind::hard,
                            line.word(0)});
    } else if (verb == "request") {
      const std::uint64_t device = std::hash<std::string>{}(line.word(0));
      sink_.on(trace::Device{device, line.word(0)});
      send(line, by,
           trace::BlockRequest{dur, time_of(line.get("queue", "0")), device, line.word(1),
                               static_cast<std::uint32_t>(line.number(2)), by});
    } else if (verb == "blind") {
      sink_.on(trace::Device{std::hash<std::string>{}(line.word(0)), line.word(0), line.word(1)});
    } else if (verb == "hit") {
      const std::vector<std::string_view> name = split(line.word(0), ':');
      sink_.on(trace::Hit{line.ts(), cpu_of(line, by), by, name.at(0), name.at(1), line.word(1)});
    } else if (verb == "share") {
      collector_.on(Mapping{.ts = line.ts(),
                            .pid = static_cast<Pid>(line.number(0)),
                            .start = ProcessAddress{line.number(1)},
                            .size = 4096,
                            .device = 1,
                            .inode = std::stoull(line.get("inode")),
                            .shared = true,
                            .path = "/shared"});
    } else if (verb == "lose") {
      losses_.add("events lost", std::stoull(line.word(0)), "trace less");
    } else {
      DWELL_CHECK(verb == "gap");
      send(line, by, trace::Gap{});
    }
  }

  void add_stack(const Line& line) {
    const std::string& verb = line.words.at(1);
    const int tid = raw(line.tid());
    if (verb == "sample") {
      builder_.sample(tid, line.ts(), time_of(line.word(1)), line.word(2));
    } else if (line.keys.contains("stack") && verb != "exit") {
      add_wait(line, builder_.thread_of(tid).id);
    } else if (line.keys.contains("stack")) {
      TraceRows& rows = builder_.batch().trace;
      for (const CallRow& call : rows.calls) {
        if (call.thread != builder_.thread_of(tid).id || call.ts + call.dur != line.ts()) continue;
        rows.call_stacks.push_back({call.ts, call.dur, call.dur, call.thread, call.name,
                                    call.result, builder_.path_of(line.get("stack"))});
      }
    }
  }

  void add_wait(const Line& line, ThreadId thread) {
    Batch& batch = builder_.batch();
    WaitRow wait{.ts = line.ts(),
                 .thread = thread,
                 .runqueue_ns = 0,
                 .path = builder_.path_of(line.get("stack")),
                 .ended = false};
    for (const SpanRow& span : batch.trace.spans) {
      if (span.thread != thread || span.ts < wait.ts) continue;
      if ((wait.ended = span.state == State::running)) break;
      if (span.ts == wait.ts) wait.state = span.state;
      wait.weight = wait.dur += span.dur;
      if (span.state == State::throttled) wait.throttled_ns += span.dur;
      if (span.state == State::throttled || span.state == State::runnable) {
        wait.runqueue_ns = wait.runqueue_ns.value_or(0) + span.dur;
      }
      if (!span.waker_kind) continue;
      wait.waker_kind = span.waker_kind;
      if (span.waker != ThreadId{}) wait.waker_thread = span.waker;
      const std::string& stack = waker_stacks_[{line.tid(), span.ts + span.dur}];
      if (!stack.empty()) wait.waker_path = builder_.path_of(stack);
    }
    for (const CallRow& call : batch.trace.calls) {
      if (call.thread != thread || call.ts > wait.ts || call.ts + call.dur <= wait.ts) continue;
      wait.syscall = batch.trace.call_names.at(raw(call.name) - 1).name;
      if (call.lock != LockId{}) wait.lock = call.lock;
    }
    batch.waits.push_back(wait);
  }

  LossLedger losses_;
  Collector collector_{PipelineOptions{}, losses_};
  trace::Sink& sink_ = collector_.trace();
  RecordingBuilder builder_;
  std::map<ThreadId, Nanos> starts_;
  std::map<Tid, std::uint32_t> last_cpu_;
  std::map<std::uint32_t, Tid> occupant_;
  std::map<std::pair<Tid, Nanos>, std::string> waker_stacks_;
  std::vector<Line> later_;  // Those that may have a stack.
};

}  // namespace

RecordingBuilder traced(std::string_view text) {
  Player player;
  for (const std::string_view row : split(text, '\n')) {
    for (const std::string_view piece : split(row, '|')) {
      if (!trim(piece).empty()) player.play(Line(piece));
    }
  }
  return player.finish();
}

std::string answer(std::string_view trace, const std::string& query) {
  const ScratchDir scratch;
  const Recording recording(traced(trace).write(scratch / "trace.dwell"));
  const Result rows =
      recording.query("SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM (" + query + ")");
  std::string text;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      text.append(column > 0 ? " " : row > 0 ? " | " : "").append(rows.text(row, column));
    }
  }
  return text;
}

}  // namespace dwell::test
