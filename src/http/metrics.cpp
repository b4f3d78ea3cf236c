#include "http/metrics.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>

#include "base/fd.h"
#include "base/text.h"

namespace dwell {
namespace {

std::string escaped_label(std::string_view value) {
  std::string text;
  for (const char letter : valid_utf8(value)) {
    if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text;
}

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double resident_bytes() {
  const std::string statm = read_file("/proc/self/statm").value_or("");
  std::string_view words = statm;
  take_word(words);
  return static_cast<double>(parse_integer<long>(take_word(words)).value_or(0) * getpagesize());
}

}  // namespace

MetricsPage::MetricsPage() {
  counter("process_cpu_seconds_total", "CPU time used, in user space and in the kernel.",
          cpu_seconds());
  gauge("process_resident_memory_bytes", "Memory in use.", resident_bytes());
}

MetricsPage& MetricsPage::gauge(std::string_view name, std::string_view help, double value) {
  introduce(name, help, "gauge");
  text_ += fmt::format("{} {}\n", name, value);
  return *this;
}

MetricsPage& MetricsPage::counter(std::string_view name, std::string_view help, double value) {
  introduce(name, help, "counter");
  text_ += fmt::format("{} {}\n", name, value);
  return *this;
}

MetricsPage& MetricsPage::counter(std::string_view name, std::string_view help,
                                  std::string_view label,
                                  const std::map<std::string, double>& values) {
  introduce(name, help, "counter");
  for (const auto& [key, value] : values) {
    text_ += fmt::format("{}{{{}=\"{}\"}} {}\n", name, label, escaped_label(key), value);
  }
  return *this;
}

HttpResponse MetricsPage::response() const {
  return {200, "text/plain; version=0.0.4; charset=utf-8", text_};
}

void MetricsPage::introduce(std::string_view name, std::string_view help, std::string_view type) {
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

}  // namespace dwell
