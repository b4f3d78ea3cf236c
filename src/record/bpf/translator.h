// Turns the BPF program's records into events.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/sink.h"
#include "record/bpf/event_rings.h"
#include "record/bpf/mapping_feed.h"
#include "record/bpf/records.h"

namespace dwell::bpf {

class Translator {
 public:
  // `events` is null unless it is a trace.
  Translator(Sink& sink, MappingFeed& mappings, EventRings* events)
      : sink_(sink), mappings_(mappings), events_(events) {}

  // `bytes` is one record, aligned as in the ring.
  void receive(Bytes bytes);

  // Where the records of a preview go. It must live until they have all come.
  void send_previews_to(Sink& aside) { aside_ = &aside; }
  std::uint64_t previews() const { return previews_; }

  // Of a long wait that has lately ended.
  std::optional<std::uint64_t> site_of(Tid tid, Nanos ts) const;

  // Those whose last totals have not come.
  std::size_t open_threads() const { return threads_.size(); }

 private:
  struct Thread {
    Pid pid{};
    std::uint64_t born = 0;
    std::string name;
    Nanos reported_to = 0;
    dw_times reported{};
    std::vector<std::byte> waker;  // The record of who ended its current wait.
  };

  Thread* thread_for(const dw_header& header);
  void leave_process(Pid pid);
  void on_preview(Bytes bytes);
  static void send_totals(const dw_totals& record, const Thread& thread, Sink& sink);
  Wait wait_of(Bytes bytes, const Thread& thread) const;
  void on_totals(const dw_totals& record, Thread& thread);
  void on_wait(Bytes bytes, Thread& thread);
  void on_call(Bytes bytes);

  Sink& sink_;
  MappingFeed& mappings_;
  EventRings* events_;
  Sink* aside_ = nullptr;
  std::uint64_t previews_ = 0;
  std::map<std::pair<Nanos, Tid>, std::uint64_t> sites_;
  std::deque<std::pair<Nanos, Tid>> site_order_;
  std::unordered_map<Tid, Thread> threads_;
  std::unordered_map<Pid, std::size_t> threads_in_process_;
};

}  // namespace dwell::bpf
