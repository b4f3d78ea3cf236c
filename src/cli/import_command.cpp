#include <fmt/core.h>
#include <sys/stat.h>

#include "analysis/pasted.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/import_options.h"
#include "cli/record_output.h"
#include "cli/spelling.h"
#include "importer/importer.h"
#include "read/format.h"

namespace dwell {
namespace {

bool same_file(const std::string& left, const std::string& right) {
  struct stat first {};
  struct stat second {};
  return stat(left.c_str(), &first) == 0 && stat(right.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string readable_formats() {
  std::vector<std::string> names;
  for (const Format& format : formats()) names.emplace_back(format.name);
  return alternatives(names);
}

int run_import(const Arguments& arguments) {
  const std::optional<std::string> source = arguments.text("SOURCE");
  if (!source) throw UsageError("no file to import", "dwell import perf.data -o FILE");
  const std::string output = arguments.text("--output").value_or("recording.dwell");
  if (output.empty() || output == "-") {
    throw UsageError("a recording needs a file's name", "-o recording.dwell");
  }
  if (same_file(*source == "-" ? "/dev/stdin" : *source, output)) {
    throw UsageError(output + " is both the source and the output", "choose another file with -o");
  }
  const ImportOptions options = import_options_of(arguments);
  Input input = Input::open(*source);
  if (is_recording(input)) {
    throw Error(input.name() + " is a dwell recording already",
                "dwell report " + file_word(*source));
  }
  const ImportResult result = import_input(input, output, options);
  struct stat file {};
  stat(output.c_str(), &file);
  say(fmt::format("wrote {} ({}) from {}: {}; next: {}", output, format_bytes(file.st_size),
                  result.format, counts(result.totals), command_on("report", output)));
  return 0;
}

}  // namespace

Command import_command() {
  std::vector<Option> options{
      {"SOURCE", "", "A file, a folder, or - for standard input."},
      {"-o,--output", "FILE", "The recording to write. Default: recording.dwell."}};
  for (Option& option : import_options()) options.push_back(std::move(option));
  return {
      .name = "import",
      .summary = "Turn another tool's profile or trace into a recording",
      .description =
          "Reads " + readable_formats() +
          ". The format is recognised by content, also in gzip, zstd "
          "or xz. What cannot be read is counted, and reported with its first place.\n\n"
          "Every command that takes FILE reads these formats too, anew each time. Import a large "
          "file once to ask it many questions, or to take it away from its binaries.",
      .options = std::move(options),
      .examples = {{"dwell import perf.data -o build.dwell", "Keep a profile with its names."},
                   {"dwell import board.data --sysroot rootfs -o board.dwell",
                    "Name the frames of another machine's profile."},
                   {"trace-cmd report | dwell import - -o trace.dwell", "Read from a pipe."}},
      .run = run_import,
  };
}

}  // namespace dwell
