// Stands between a recorder and the agent's collector.
#pragma once

#include <cstdint>
#include <vector>

#include "agent/programs.h"
#include "model/sink.h"

namespace dwell::agent {

// The addresses of the kernel's functions that go to sleep, such as schedule. Empty if it hides
// them.
struct SleepingCode {
  static SleepingCode of_this_kernel();

  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// Passes each event to `own`, to `programs`, and as it came to `other`, which may be null.
class AgentSink final : public Sink {
 public:
  AgentSink(Sink& own, Sink* other, Programs& programs, const SleepingCode& sleeping)
      : own_(own), other_(other), programs_(programs), sleeping_(sleeping) {}

  Nanos start() const { return start_; }

  void begin(Nanos ts) override;
  void fact(std::string_view key, std::string_view value) override;
  void on(const Mapping& event) override { note(event); }
  void on(const Fork& event) override { note(event); }
  void on(const Exec& event) override { note(event); }
  void on(const ThreadStart& event) override { pass_on(event); }
  void on(const ThreadName& event) override { pass_on(event); }
  void on(const ThreadTimes& event) override { pass_on(event); }
  void on(const Sample& event) override { pass_on(event); }
  void on(const Wait& event) override;
  void on(const Loss& event) override { pass_on(event); }
  trace::Sink& trace() override { return own_.trace(); }

 private:
  template <class Event>
  void pass_on(const Event& event) {
    own_.on(event);
    if (other_ != nullptr) other_->on(event);
  }

  template <class Event>
  void note(const Event& event) {
    programs_.on(event);
    pass_on(event);
  }

  Sink& own_;
  Sink* other_;
  Programs& programs_;
  const SleepingCode& sleeping_;
  Nanos start_ = 0;
  std::vector<std::uint64_t> addresses_;
};

}  // namespace dwell::agent
