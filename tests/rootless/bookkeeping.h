// One thread's ledger, with a sink that keeps its rows for a test to look at.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "record/rootless/ledger.h"

namespace dwell::rootless {

inline constexpr Nanos us = kMicrosecond, ms = kMillisecond;

// A row as "STATE STACK", where a stack is named by its ip.
struct Row {
  std::string what;
  Nanos weight = 0;
  std::optional<Wait> wait;
};

class Rows final : public Sink {
 public:
  std::vector<Row> all;
  std::map<std::string, std::string> facts;
  std::vector<Loss> losses;
  StateTimes totals;
  int unwound = 0;

  std::map<std::string, Nanos> by_stack() const {
    std::map<std::string, Nanos> sums;
    for (const Row& row : all) sums[row.what] += row.weight;
    return sums;
  }
  std::vector<Wait> waits() const {
    std::vector<Wait> found;
    for (const Row& row : all) {
      if (row.wait) found.push_back(*row.wait);
    }
    return found;
  }

  trace::Sink& trace() override { throw std::logic_error("no backend without root traces"); }
  void begin(Nanos /*ts*/) override {}
  void fact(std::string_view key, std::string_view value) override {
    facts[std::string(key)] = value;
  }
  void on(const Mapping& /*event*/) override {}
  void on(const Fork& /*event*/) override {}
  void on(const Exec& /*event*/) override {}
  void on(const ThreadStart& /*event*/) override {}
  void on(const ThreadName& /*event*/) override {}
  void on(const ThreadTimes& event) override { totals = event.totals; }
  void on(const Loss& event) override { losses.push_back(event); }
  void on(const Sample& event) override { all.push_back({describe(event), event.weight}); }
  void on(const Wait& event) override { all.push_back({describe(event), event.weight, event}); }

 private:
  template <class Event>
  std::string describe(const Event& event) {
    const RawStack& stack = event.stack;
    std::string name = remembered_;
    if (!stack.repeated) {
      const std::optional<std::uint64_t> ip = stack.registers.get(Reg::ip);
      name = ip ? std::string(1, static_cast<char>(*ip)) : std::string(stack.placeholder);
      if (!stack.kernel_function.empty()) name += ";" + std::string(stack.kernel_function);
      if (stack.key != 0) remembered_ = name;
      unwound += ip ? 1 : 0;
    }
    return std::string(name_of(event.state)) + " " + name;
  }

  std::string remembered_;
};

inline SnapshotPtr at(char ip, State state = State::sleeping, std::string wchan = "") {
  auto snapshot = std::make_shared<Snapshot>(Snapshot{.state = state, .wchan = std::move(wchan)});
  snapshot->registers.set(Reg::ip, ip);
  return snapshot;
}

struct Bookkeeping {
  explicit Bookkeeping(const RecordOptions& options = {}, std::uint32_t seed = 1)
      : books(options, ms, rows, seed) {}

  Rows rows;
  Books books;
  Ledger ledger{books, {}};
};

}  // namespace dwell::rootless
