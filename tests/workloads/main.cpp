// Finds the workload by its name, runs it and prints its figures.
#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "workloads/workload.h"

namespace workload {
namespace {

struct Entry {
  const char* name;
  const char* usage;
  void (*run)(Arguments);
};

std::vector<Entry>& entries() {
  static std::vector<Entry> all;
  return all;
}

// Without a lock, which would add waits of its own and could not be taken in a signal handler.
struct Figure {
  std::atomic<const char*> name;
  std::atomic<std::int64_t> value;
};
std::array<Figure, 64> figures;

void run_named(Arguments words) {
  for (const Entry& entry : entries()) {
    if (!words.empty() && std::string_view(words[0]) == entry.name) {
      return entry.run(words.subspan(1));
    }
  }
  std::fputs("usage:\n", stderr);
  for (const Entry& entry : entries()) {
    std::fprintf(stderr, "  workload %s %s\n", entry.name, entry.usage);
  }
  std::exit(2);
}

}  // namespace

Registration::Registration(const char* name, const char* usage, void (*run)(Arguments)) {
  entries().push_back({name, usage, run});
}

void add_figure(const char* name, std::int64_t value) {
  for (Figure& figure : figures) {
    const char* holder = nullptr;
    if (figure.name.compare_exchange_strong(holder, name) || std::string_view(holder) == name) {
      figure.value += value;
      return;
    }
  }
  require(false, "too many figures");
}

void print_figures() {
  for (Figure& figure : figures) {
    if (const char* name = figure.name.exchange(nullptr)) {
      std::printf("%s %" PRId64 "\n", name, figure.value.exchange(0));
    }
  }
  std::fflush(stdout);
}

DWELL_WORKLOAD(when_told, "NAME [ARGUMENT]...") {
  say_ready();
  wait_until_told();
  run_named(arguments);
}

DWELL_WORKLOAD(in_turn, "NAME...") {
  for (char* name : arguments) {
    std::array<char*, 2> words{name, nullptr};
    run_named(Arguments(words).first(1));
  }
}

}  // namespace workload

int main(int count, char** words) {
  workload::run_named(workload::Arguments(words + 1, count - 1));
  workload::print_figures();
}
