// perf.data, in its three forms: a file, a stream for a pipe, and the folder that
// `perf record --threads` writes.
#include "read/format.h"

#include <fmt/core.h>
#include <unistd.h>

#include <deque>

#include "base/error.h"
#include "base/fd.h"
#include "read/perf_data/file_form.h"
#include "read/perf_data/session.h"

namespace dwell {
namespace perf {
namespace {

// Before Linux 3.4. It has neither versions nor a way to tell the byte order.
constexpr std::string_view kFirstMagic = "PERFFILE";

std::string head_of(const std::string& path) {
  std::string head(Magic::kSize, '\0');
  const Fd file = open_regular_file(path);
  head.resize(file ? std::max<ssize_t>(::read(file.get(), head.data(), head.size()), 0) : 0);
  return head;
}

Match recognise_perf_data(const Probe& probe) {
  const std::string head = probe.folder.empty() ? std::string(probe.head.substr(0, Magic::kSize))
                                                : head_of(probe.folder + "/data");
  return Magic::of(head) || head.starts_with(kFirstMagic) ? Match::certain : Match::no;
}

Nanos read_pipe_form(Input& input, Description& description, Import& import) {
  input.skip(Magic::kSize);
  FileSession session(import, description);
  session.add(input, RecordStream(input, description.swapped(), import.problems()));
  return session.run();
}

Nanos read_file_form(Input& input, bool in_folder, Description& description, Import& import) {
  const Bytes file = as_bytes(input.rest());
  const Bytes records = read_sections(file, input.name(), description, import.problems());
  std::deque<Input> parts;
  FileSession session(import, description);
  session.add(input, RecordStream(records, records.empty() ? 0 : records.data() - file.data(), "",
                                  description.swapped(), import.problems()));
  // A folder that perf did not finish does not say that it has parts.
  while (in_folder || description.has_parts()) {
    const std::string path = fmt::format("{}.{}", input.name(), parts.size());
    if (access(path.c_str(), F_OK) != 0) break;
    Input& part = parts.emplace_back(Input::open(path));
    session.add(part, RecordStream(as_bytes(part.rest()), 0, path.substr(path.rfind('/') + 1),
                                   description.swapped(), import.problems()));
  }
  if (description.has_parts() && parts.empty()) {
    import.sink().on(Loss{"recordings whose files data.0, data.1 and so on are absent", 1,
                          "name the whole folder that perf record --threads wrote"});
  }
  return session.run();
}

Nanos read_perf_data(Input& given, Import& import) {
  std::optional<Input> inner;
  Input& input = given.is_folder() ? inner.emplace(Input::open(given.name() + "/data")) : given;
  const std::optional<Magic> magic = Magic::of(input.peek(Magic::kSize));
  if (!magic) {
    throw Error(input.name() + " is in the first format of perf.data, which dwell does not read",
                "perf script -i " + input.name() + " | dwell import -");
  }
  Description description(magic->swapped);
  return magic->is_pipe ? read_pipe_form(input, description, import)
                        : read_file_form(input, given.is_folder(), description, import);
}

}  // namespace
}  // namespace perf

Format perf_data_format() { return {"perf.data", perf::recognise_perf_data, perf::read_perf_data}; }

}  // namespace dwell
