#include "record/devices.h"

#include <fmt/core.h>
#include <sys/sysmacros.h>

#include "base/fd.h"
#include "base/text.h"

namespace dwell {

void report_disk(std::uint64_t number, trace::Sink& sink) {
  const std::string numbers = fmt::format("{}:{}", major(number), minor(number));
  const std::string facts = read_file("/sys/dev/block/" + numbers + "/uevent").value_or("");
  constexpr std::string_view kKey = "DEVNAME=";
  std::string_view name = numbers;
  for (const std::string_view line : split(facts, '\n')) {
    if (line.starts_with(kKey)) name = line.substr(kKey.size());
  }
  sink.on(trace::Device{number, name});
}

}  // namespace dwell
