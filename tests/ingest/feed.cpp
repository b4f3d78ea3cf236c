#include "ingest/feed.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace dwell::test {

Feed::Feed(const std::function<void(PipelineOptions&)>& adjust, Nanos start) {
  PipelineOptions options{
      .output = file(), .debug = {.debuginfod = false}, .kallsyms = dir_ / "kallsyms"};
  if (adjust) adjust(options);
  pipeline_.emplace(options);
  pipeline_->sink().begin(start);
}

std::span<const std::uint64_t> Feed::kernel(const Words& functions) {
  std::vector<std::uint64_t>& addresses = kernel_stacks_.emplace_back();
  for (const std::string& function : functions) {
    kallsyms_ += fmt::format("{:x} t {}\n", next_kernel_address_, function);
    addresses.push_back(next_kernel_address_ + 8);
    next_kernel_address_ += 0x100;
  }
  dir_.write("kallsyms", kallsyms_ + fmt::format("{:x} T _etext\n", next_kernel_address_));
  return addresses;
}

void Feed::report_mappings_of(Pid pid) {
  for (const MapsLine& line : maps_of(pid).value_or(std::vector<MapsLine>{})) {
    (*this)(Mapping{0, pid, line.start, line.size, line.offset, line.device, line.inode,
                    line.executable, line.shared, line.path});
  }
}

void Feed::sample(Nanos ts, Tid tid, std::uint64_t address) {
  (*this)(Sample{ts, 1, tid, State::running, {.ts = ts, .user_addresses = {&address, 1}}});
}

void Feed::finish(Nanos ts) {
  pipeline_->finish(ts);
  reopen();
}

Words Feed::rows(const std::string& sql) const {
  const Result result =
      recording_->query("SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), 'NULL') FROM (" + sql + ")");
  Words lines(result.rows());
  for (std::size_t row = 0; row < result.rows(); ++row) {
    for (std::size_t column = 0; column < result.columns(); ++column) {
      lines[row].append(column == 0 ? "" : " ").append(result.text(row, column));
    }
  }
  return lines;
}

Words Feed::sampled_stacks() const {
  return rows(
      "SELECT array_to_string(frames, ';') FROM samples JOIN stacks USING (stack_id) "
      "WHERE state = 'running' ORDER BY ts");
}

Plugin::Plugin(const std::string& name, const std::string& copy_to) {
  const std::string built = path_of(name);
  void* library = dlopen(built.c_str(), RTLD_NOW);
  DWELL_CHECK(library != nullptr);
  const auto address = reinterpret_cast<std::uint64_t>(dlsym(library, ("in_" + name).c_str()));
  for (const MapsLine& line : maps_of(Pid{getpid()}).value_or(std::vector<MapsLine>{})) {
    if (address - raw(line.start) < line.size) code_ = line;
  }
  dlclose(library);
  function_offset_ = address - raw(code_.start);
  if (copy_to.empty()) return;

  struct stat status {};
  DWELL_CHECK(run({"cp", built, copy_to}).status == 0 && stat(copy_to.c_str(), &status) == 0);
  code_.path = copy_to;
  code_.device = status.st_dev;
  code_.inode = status.st_ino;
}

std::string Plugin::path_of(const std::string& name) {
  return build_path("tests/ingest/libplugin_" + name + ".so");
}

void Plugin::strip() const {
  // Written back with cp, which keeps the inode.
  const char* script = "objcopy -S -R .dynsym \"$0\" \"$0.bare\" && cp \"$0.bare\" \"$0\"";
  DWELL_CHECK(run({"sh", "-c", script, code_.path}).status == 0);
}

Mapping Plugin::mapped(Nanos ts, Pid pid, std::uint64_t start) const {
  return {.ts = ts,
          .pid = pid,
          .start = ProcessAddress{start},
          .size = code_.size,
          .offset = code_.offset,
          .device = code_.device,
          .inode = code_.inode,
          .executable = true,
          .path = code_.path};
}

}  // namespace dwell::test
