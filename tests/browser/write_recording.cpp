// Usage: write_recording trace|sampled FILE < TEXT
//
// Writes a recording for the browser tests. A trace is described as in traces/trace.h. A sampled
// recording has a row on each line, with tabs between the fields:
//
//   thread TID NAME                   meta KEY VALUE             loss CAUSE COUNT REMEDY
//   sample TID TS WEIGHT STACK        wait TID TS DUR STACK STATE [SYSCALL [LOCK [WAKER STACK]]]
#include <array>
#include <cstdio>
#include <exception>

#include "base/error.h"
#include "base/text.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

void add_wait(RecordingBuilder& builder, std::vector<std::string> fields) {
  fields.resize(10);
  RecordingBuilder::WaitOptions options{.state = state_named(fields[5]).value_or(State::sleeping),
                                        .waker_stack = fields[9]};
  if (!fields[6].empty()) options.syscall = fields[6];
  if (!fields[7].empty()) options.lock = std::stoull(fields[7], nullptr, 0);
  if (!fields[8].empty()) options.waker_tid = std::stoi(fields[8]);
  builder.wait(std::stoi(fields[1]), parse_duration(fields[2], "TS"),
               parse_duration(fields[3], "DUR"), fields[4], options);
}

RecordingBuilder sampled(std::string_view text) {
  RecordingBuilder builder;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty()) continue;
    const std::vector<std::string_view> parts = split(line, '\t');
    const std::vector<std::string> fields(parts.begin(), parts.end());
    if (fields[0] == "thread") {
      builder.thread(std::stoi(fields.at(1)), fields.at(2), 1);
    } else if (fields[0] == "meta") {
      builder.meta(fields.at(1), fields.at(2));
    } else if (fields[0] == "loss") {
      builder.loss(fields.at(1), std::stoull(fields.at(2)), fields.at(3));
    } else if (fields[0] == "sample") {
      builder.sample(std::stoi(fields.at(1)), parse_duration(fields.at(2), "TS"),
                     parse_duration(fields.at(3), "WEIGHT"), fields.at(4));
    } else if (fields[0] == "wait") {
      add_wait(builder, fields);
    } else {
      throw Error("unknown row: " + fields[0]);
    }
  }
  return builder;
}

std::string standard_input() {
  std::string text;
  std::array<char, 4096> buffer{};
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), stdin)) {
    text.append(buffer.data(), size);
  }
  return text;
}

}  // namespace
}  // namespace dwell::test

int main(int argc, char** argv) try {
  using namespace dwell::test;
  if (argc != 3) throw dwell::Error("usage: write_recording trace|sampled FILE < TEXT");
  const std::string text = standard_input();
  (std::string_view(argv[1]) == "trace" ? traced(text) : sampled(text)).write(argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "write_recording: %s\n", error.what());
  return 1;
}
