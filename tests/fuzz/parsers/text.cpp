// Short texts: the files of /proc, the config file, times, and whatever is shown on a terminal.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/config_file.h"
#include "cli/moment.h"
#include "fuzz/parsers/parsers.h"
#include "os/procfs.h"
#include "record/rootless/task_files.h"

namespace dwell::test {
namespace {

using namespace std::string_literals;

// A process chooses its own name and the paths in its maps.
std::size_t run_procfs(std::string_view input) {
  using namespace rootless;
  const bool whole = parse_syscall(input) || parse_schedstat(input) || parse_status(input);
  return parse_maps(input).size() + (parse_stat(input) ? 1 : 0) + (whole ? 1 : 0);
}

std::size_t run_config(std::string_view input) {
  const std::vector<ConfigLine> lines = parse_config(input);
  DWELL_CHECK(std::ranges::is_sorted(lines, {}, &ConfigLine::number));
  return std::ranges::count(lines, ConfigLine::Kind::assignment, &ConfigLine::kind);
}

std::size_t run_time(std::string_view input) {
  constexpr Nanos kStart = 1'700'000'000 * kSecond;
  try {
    const Nanos offset = parse_moment(std::string(input), "--from", {kStart, kSecond});
    DWELL_CHECK(offset >= -kStart && offset <= INT64_MAX - kStart);
    return format_duration(offset).size();
  } catch (const UsageError&) {
    return 0;
  }
}

std::size_t run_escaping(std::string_view input) {
  const std::string shown = printable(input);
  for (std::size_t at = 0; at < shown.size(); ++at) {
    const auto byte = static_cast<unsigned char>(shown[at]);
    DWELL_CHECK(byte >= 0x20 && byte != 0x7f);
    DWELL_CHECK(byte != 0xc2 || static_cast<unsigned char>(shown[at + 1]) >= 0xa0);
  }
  DWELL_CHECK(valid_utf8(shown) == shown);
  return shown != input ? 1 : 0;
}

}  // namespace

FuzzedParser procfs_parser() {
  return {run_procfs,
          {"7f00-7f80 r-xp 00001000 fe:01 42   /lib/a b.so (deleted)\n1000-2000 rw-s 0 00:00 0\n",
           "7 (a) b) S 1 7 7 0 -1 64 0 0 0 0 0 0 0 0 20 0 1 0 9 9 9 9 4096 8192 65536 0\n",
           "Name:\ta\nState:\tS (sleeping)\nThreads:\t2\nVmSize:\t 8 kB\nVmExe:\t4 kB\n",
           "202 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc 0x4010\n", "100 20 3\n"}};
}

FuzzedParser config_parser() {
  return {run_config,
          {"\xef\xbb\xbf[Call-Graph] ; a\r\norder\u00a0= \"callee\" # b\n[include]\npath=~/c\nd",
           "\xff\xfe"
           "a\0=\0b\0\r\0"s}};
}

FuzzedParser time_parser() {
  return {run_time, {"1h30m 2.5us", "14:05:09.25", "2025-03-01T14:05:09,5 +01:00"}};
}

FuzzedParser escaping_parser() {
  return {run_escaping, {"a\x1b[2J\u009b\u00e9\u20ac\U0001f600\ufeff\xed\xa0\x80\xf4"}};
}

}  // namespace dwell::test
