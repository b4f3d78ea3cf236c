#include <fmt/core.h>

#include <csignal>

#include "base/links.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/import_options.h"
#include "cli/standard_output.h"
#include "ingest/resymbolize.h"
#include "render/numbers.h"

namespace dwell {
namespace {

std::string describe(const std::string& path, const Resymbolized& result) {
  std::string text = fmt::format("Named {} and {} in {}.\n", counted(result.named_frames, "frame"),
                                 counted(result.named_locks, "lock"), printable(path));
  if (result.improved_frames > 0) {
    text += fmt::format("Added lines and inlined calls to {} that had a name.\n",
                        counted(result.improved_frames, "frame"));
  }
  if (result.missing.empty()) return text + "Every frame has a name.\n";
  text += "Still without names:\n";
  for (const Resymbolized::Missing& module : result.missing) {
    text +=
        fmt::format("  {:>12}  {}  ({})\n", counted(module.frames, "frame"), printable(module.path),
                    module.build_id.empty() ? "no build id to match a file by"
                                            : "build id " + printable(module.build_id));
  }
  return text;
}

int run_symbolize(const Arguments& arguments) {
  const DebugSearch search{.directories = folders_of(arguments, "--debug-dir")};
  std::signal(SIGXFSZ, SIG_IGN);  // At the limit on file size, the draft must be removed.
  const std::string path = arguments.text("FILE").value_or("recording.dwell");
  resolve_trusted(path);  // It is an output too.
  write_stdout(describe(path, resymbolize(path, search)));
  return 0;
}

}  // namespace

Command symbolize_command() {
  return {
      .name = "symbolize",
      .summary = "Name a recording's frames from debug files found later",
      .description =
          "Names the frames and locks of stripped binaries, and adds lines and inlined calls, from "
          "the build ids and addresses that the recording keeps. It needs only the debug files or "
          "unstripped binaries, so it works on any machine. Each --debug-dir is searched first, "
          "then /usr/lib/debug, then the servers in DEBUGINFOD_URLS.\n\n"
          "The recording is replaced once its new version is whole. The output says what was "
          "named, "
          "and which modules still lack names.",
      .options = {{"FILE", "", "The recording (default: recording.dwell)."},
                  {"--debug-dir", "DIR", "Look here first for debug files.", {}, true}},
      .examples = {{"dwell symbolize server.dwell --debug-dir build/symbols",
                    "Name a recording from production with the files of its build."},
                   {"dwell symbolize", "Use debug packages installed since the recording."}},
      .run = run_symbolize,
  };
}

}  // namespace dwell
