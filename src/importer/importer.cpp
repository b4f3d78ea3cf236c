#include "importer/importer.h"

#include <fmt/core.h>
#include <malloc.h>

#include <cerrno>
#include <cstdlib>
#include <optional>

#include "base/error.h"
#include "base/messages.h"
#include "base/temporary.h"
#include "importer/progress.h"
#include "read/format.h"
#include "store/file_checks.h"

namespace dwell {
namespace {

std::string perfs_build_id_cache() {
  if (const char* folder = std::getenv("PERF_BUILDID_DIR")) return folder;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.debug" : "";
}

PipelineOptions pipeline_options(const std::string& output, const ImportOptions& options) {
  return {.output = output,
          .debug = options.debug,
          .imported = true,
          .temporary = output.empty(),
          .roots = options.sysroots,
          .build_id_cache =
              options.build_id_cache.empty() ? perfs_build_id_cache() : options.build_id_cache};
}

void warn_of(const std::vector<Loss>& losses, const std::string& name) {
  for (const Loss& loss : losses) {
    warn(fmt::format("{}: {}: {}", name, loss.cause, loss.count), loss.remedy);
  }
}

// Batches of rows come and go. By default each would be mapped, faulted in and unmapped again.
void keep_freed_memory() {
  constexpr int kMostKeptBytes = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kMostKeptBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kMostKeptBytes);
}

bool is_empty(const PipelineTotals& totals) {
  return totals.samples + totals.waits + totals.events == 0;
}

Fd copy_of(Input& input) {
  Fd copy = temporary_file();
  ProgressBar bar(input.name());
  for (std::string_view part; !(part = input.peek(1)).empty(); input.skip(part.size())) {
    if (!write_all(copy.get(), part)) throw temporary_failure(errno);
    bar.show(input.progress(), input.position());
  }
  if (input.damage()) {
    throw Error("cannot read " + input.name() + ": " + *input.damage(), "copy it again, whole");
  }
  return copy;
}

Recording open_as(const Fd& file, const std::string& path, const std::string& name) {
  const std::string inner = path_of_descriptor(file);
  const auto reworded = [&](std::string text) {
    const std::size_t at = text.find(inner);
    return at == std::string::npos ? text : text.replace(at, inner.size(), name);
  };
  try {
    Recording recording(inner);
    recording.set_path(path);
    return recording;
  } catch (const Error& error) {
    throw Error(reworded(error.what()), reworded(error.remedy()));
  }
}

}  // namespace

bool is_recording(Input& input) {
  constexpr std::size_t kOffset = 8;
  constexpr std::string_view kMagic = "DUCK";
  // A format version follows, whose high bytes tell it from text that has the word there.
  const std::string_view head = input.peek(2 * kOffset);
  return head.size() >= 2 * kOffset && head.substr(kOffset).starts_with(kMagic) &&
         head[2 * kOffset - 1] == '\0';
}

ImportResult import_input(Input& input, const std::string& output, const ImportOptions& options) {
  const Format& format = recognise(input);
  keep_freed_memory();
  ProgressBar bar(input.name());
  std::optional<Import> reading;  // Declared first, to outlive the pipeline.
  Pipeline pipeline(pipeline_options(output, options));
  reading.emplace(pipeline.sink(), [&](std::optional<double> progress) {
    pipeline.tick();
    bar.show(progress, input.position());
  });
  pipeline.sink().fact("source_format", format.name);
  pipeline.sink().fact("source", input.name());
  const Nanos end = read_as(format, input, *reading);

  const PipelineTotals totals = pipeline.totals();
  if (is_empty(totals) && totals.threads == 0 && !totals.losses.empty()) {
    warn_of(totals.losses, input.name());
    throw Error(fmt::format("{} looks like {}, but none of its samples or events can be read",
                            input.name(), format.name),
                "make the file anew with the tool that wrote it");
  }
  bar.show_finishing();
  pipeline.finish(end);
  ImportResult result{format.name, pipeline.totals(), pipeline.take_temporary()};
  if (options.warn_of_losses) warn_of(result.totals.losses, input.name());
  if (is_empty(result.totals)) {
    warn(fmt::format("{} ({}) holds no samples or events", input.name(), format.name),
         "record for longer, and check that the events were enabled");
  }
  return result;
}

Recording open_recording(const std::string& path, const ImportOptions& options) {
  if (path != "-") {
    // Recording has the better words for a file that is missing, forbidden or being written.
    const Fd file = open_regular_file(path);
    if (file ? has_duckdb_magic(file.get()) : errno != EISDIR && errno != EINVAL) {
      return Recording(path);
    }
  }
  Input input = Input::open(path);
  const Fd file = is_recording(input) ? copy_of(input) : import_input(input, "", options).temporary;
  return open_as(file, path, input.name());
}

}  // namespace dwell
