// Who belongs to the target, learnt from a backend's events on their way to the pipeline.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <unordered_map>

#include "model/sink.h"

namespace dwell {

class Roster final : public Sink {
 public:
  explicit Roster(Sink& next);

  bool has(Tid tid, Nanos ts) const;
  // The same for an id from a tracepoint's field, which is the first pid namespace's.
  bool has_host_id(std::int64_t id, Nanos ts) const;
  bool has_name(std::string_view name) const { return names_.contains(name); }
  Nanos start() const { return start_; }

  void add_host_id(std::int32_t id, Tid tid);
  void add_name(std::string_view name) { names_.emplace(name); }
  void forget_before(Nanos ts);

  void begin(Nanos ts) override;
  void on(const ThreadStart& event) override;
  void on(const ThreadName& event) override;
  void on(const ThreadTimes& event) override;

  void fact(std::string_view key, std::string_view value) override { next_.fact(key, value); }
  void on(const Mapping& event) override { next_.on(event); }
  void on(const Fork& event) override { next_.on(event); }
  void on(const Exec& event) override { next_.on(event); }
  void on(const Sample& event) override { next_.on(event); }
  void on(const Wait& event) override { next_.on(event); }
  void on(const Loss& event) override { next_.on(event); }
  trace::Sink& trace() override { return next_.trace(); }

 private:
  Sink& next_;
  bool in_first_namespace_;
  Nanos start_ = 0;
  std::unordered_map<Tid, Nanos> members_until_;
  std::unordered_map<std::int64_t, Tid> by_host_id_;  // Only in another namespace.
  std::set<std::string, std::less<>> names_;
};

}  // namespace dwell
