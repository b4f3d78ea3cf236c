#include "cli/record_output.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "analysis/pasted.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "os/stop_signals.h"
#include "render/numbers.h"

namespace dwell {
namespace {

void summarise(const std::string& path, Nanos duration, const PipelineTotals& totals) {
  for (const Loss& loss : totals.losses) {
    warn(fmt::format("{}: {}", loss.cause, loss.count), loss.remedy);
  }
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) {
    throw Error(path + " was removed while it was being recorded",
                "-o FILE, in a folder that the command leaves alone");
  }
  say(fmt::format("wrote {} ({}): {}, {}; next: {}", path, format_bytes(file.st_size),
                  format_duration(duration), counts(totals), command_on("report", path)));
}

class FileOutput final : public RecordOutput {
 public:
  explicit FileOutput(const PipelineOptions& options) : path_(options.output), pipeline_(options) {}

  Sink& sink() override { return pipeline_.sink(); }
  PipelineTotals totals() const override { return pipeline_.totals(); }
  void await_file() override { pipeline_.await_file(); }
  void tick(Recorder& recorder) override { pipeline_.tick(&recorder); }

  void finish(Nanos start, Nanos end, const std::string& /*reason*/) override {
    pipeline_.finish(end);
    summarise(path_, end - start, pipeline_.totals());
  }

 private:
  std::string path_;
  Pipeline pipeline_;
};

void tell_of(const SavedWindow& saved) {
  if (saved.shortened) {
    warn("the window is shorter than --last, since it filled its memory", "a higher --window-mb");
  }
  say(fmt::format("saved the window: {}", saved.because));
  summarise(saved.path, saved.duration, saved.totals);
}

class WindowOutput final : public RecordOutput {
 public:
  WindowOutput(const PipelineOptions& pipeline, const FlightOptions& options)
      : flight_(pipeline, options, tell_of) {
    catch_save_signal();
  }

  Sink& sink() override { return flight_.sink(); }
  PipelineTotals totals() const override { return flight_.totals(); }

  void tick(Recorder& recorder) override {
    if (take_save_request()) flight_.request_save("SIGUSR1");
    flight_.tick(monotonic_now(), recorder);
  }

  void finish(Nanos /*start*/, Nanos end, const std::string& reason) override {
    flight_.finish(end, reason);
  }

 private:
  FlightRecorder flight_;
};

}  // namespace

std::unique_ptr<RecordOutput> open_output(const SessionOptions& options) {
  if (options.flight) return std::make_unique<WindowOutput>(options.pipeline, *options.flight);
  return std::make_unique<FileOutput>(options.pipeline);
}

std::string counts(const PipelineTotals& totals) {
  return fmt::format("{}, {}, {}", counted(totals.threads, "thread"),
                     counted(totals.samples, "sample"), counted(totals.waits, "wait")) +
         (totals.events > 0 ? ", " + counted(totals.events, "event") : "");
}

}  // namespace dwell
