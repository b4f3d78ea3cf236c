// Writes the large recordings on which bench/benchmarks/ui_speed.py measures the browser view.
#include <fmt/core.h>

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "generator/code.h"
#include "generator/machine.h"

namespace dwell::generator {
namespace {

// Each stack is a walk through a call graph in which a function mostly calls its first callee.
void write_profile(Writer& writer, std::size_t stacks) {
  constexpr std::uint32_t kThreads = 16;
  constexpr std::uint64_t kFunctions = 20'000;
  std::mt19937_64 random(1);
  std::geometric_distribution<> callee(0.72);
  Batch batch;
  Code code;
  for (std::uint32_t id = 1; id <= kThreads; ++id) {
    batch.threads.push_back({ThreadId{id}, Pid{1}, Tid(id), fmt::format("worker-{}", id)});
  }
  Nanos duration = 0;
  while (code.count() < stacks) {
    std::vector<std::string> frames{"main"};
    std::uint64_t function = 0;
    for (std::uint64_t depth = 8 + random() % 28; depth > 0; --depth) {
      function = (function * 31 + callee(random) + 1) % kFunctions;
      frames.push_back(function_name(function));
    }
    ThreadRow& thread = batch.threads[random() % kThreads];
    batch.samples.push_back({thread.times.total(), kMillisecond, kMillisecond, thread.id,
                             State::running, code.path(batch, frames)});
    thread.times[State::running] += kMillisecond;
    duration = std::max(duration, thread.times.total());
  }
  batch.meta = {{"target", "a simulated program"}, {"duration_ns", std::to_string(duration)}};
  writer.write(batch);
}

int generate(const std::vector<std::string>& words) {
  const auto number = [&](std::size_t place) {
    return parse_integer<int>(words[place]).value_or(0);
  };
  const bool trace = words.size() == 5 && words[0] == "trace" && number(3) > 0 && number(4) > 0;
  if (!trace && !(words.size() == 3 && words[0] == "profile")) {
    fmt::print(stderr,
               "usage: generate_recording trace FILE EVENTS CPUS THREADS\n"
               "       generate_recording profile FILE STACKS\n");
    return 2;
  }
  Writer writer(words[1]);
  if (trace) {
    write_trace(writer, number(2), number(3), number(4));
  } else {
    write_profile(writer, std::max(number(2), 0));
  }
  writer.finish();
  return 0;
}

}  // namespace
}  // namespace dwell::generator

int main(int count, char** arguments) {
  try {
    return dwell::generator::generate({arguments + 1, arguments + count});
  } catch (const dwell::Error& error) {
    fmt::print(stderr, "generate_recording: {}\n", error.what());
    return 1;
  }
}
