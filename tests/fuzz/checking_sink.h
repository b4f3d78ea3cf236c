// Stands in for the pipeline. It reads every byte that an event refers to, so that a sanitizer sees
// a stale view, and aborts where a reader breaks a promise that the pipeline relies on.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "model/sink.h"

namespace dwell::test {

class CheckingSink final : public Sink, public trace::Sink {
 public:
  void begin(Nanos ts) override;
  void fact(std::string_view key, std::string_view value) override;
  void on(const Mapping& event) override;
  void on(const Fork& /*event*/) override {}
  void on(const Exec& /*event*/) override {}
  void on(const ThreadStart& event) override;
  void on(const ThreadName& event) override;
  void on(const ThreadTimes& event) override;
  void on(const Sample& event) override;
  void on(const Wait& event) override;
  void on(const Loss& event) override;

  trace::Sink& trace() override { return *this; }
  void on(const trace::Event& event) override;
  void on(const trace::CallStack& event) override;
  void on(const trace::Hit& event) override;
  void on(const trace::Device& event) override;

  // While the Import still lives.
  void finish(Nanos ts) const;
  std::uint64_t rows() const { return rows_; }

 private:
  void check_time(Nanos ts, Nanos dur = 0) const;
  void check_stack(const RawStack& stack);

  std::optional<Nanos> start_;
  std::uint64_t rows_ = 0;
  std::unordered_map<const NamedFrame*, std::size_t> frames_;  // With a hash of what each held.
};

}  // namespace dwell::test
