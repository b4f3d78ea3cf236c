// Writes perf.data, in the forms and byte orders that this machine's perf cannot.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace dwell::test {

// Each task is a process of one thread, and all run on CPU 0. An event's id is its index plus one.
class PerfDataWriter {
 public:
  struct Event {
    std::string name;
    std::uint32_t type = PERF_TYPE_HARDWARE;
    std::uint64_t config = 0;
    std::uint64_t fields = 0;  // PERF_SAMPLE_READ or PERF_SAMPLE_RAW, besides the usual ones.
    std::string format;        // A tracepoint's own fields, as in its format file.
  };
  struct Reading {
    std::size_t event = 0;
    std::uint32_t tid = 0;
    std::uint64_t ts = 0;
    std::uint64_t period = 1;
    std::vector<std::uint64_t> chain;     // User addresses, innermost first.
    std::vector<std::uint64_t> counters;  // One for each event.
    std::string raw;
  };

  explicit PerfDataWriter(std::vector<Event> events, bool big_endian = false)
      : events_(std::move(events)), big_endian_(big_endian) {}

  // Each number in `width` bytes, in the file's order.
  std::string numbers(std::size_t width, std::initializer_list<std::uint64_t> values) const;

  void sample(const Reading& reading);
  void name(std::uint32_t tid, std::string_view name);
  void map(std::uint32_t tid, std::uint64_t start, std::uint64_t size, std::string_view path);
  // The task and the time follow the body.
  void side_band(std::uint32_t type, std::uint16_t misc, const std::string& body, std::uint32_t tid,
                 std::uint64_t ts);
  // Puts the records so far into two of that type, cut within a record.
  void compress(std::uint32_t type);

  std::string file() const;
  std::string pipe() const;

 private:
  std::string record(std::uint32_t type, std::uint16_t misc, const std::string& body) const;
  std::string text(std::string_view text) const;
  std::string attr(const Event& event) const;
  std::string tracing_data() const;
  // By their number, in order.
  std::vector<std::pair<unsigned, std::string>> features() const;

  std::vector<Event> events_;
  bool big_endian_;
  std::string records_;
};

}  // namespace dwell::test
