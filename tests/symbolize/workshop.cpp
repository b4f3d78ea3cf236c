#include "symbolize/workshop.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"

namespace dwell::test {
namespace {

constexpr std::string_view kShellFunctions = R"sh(
c() { "$@" -O2 -g -fomit-frame-pointer main.c nap.c -o app; }
cpp() { "$@" -O2 -g -fomit-frame-pointer -fno-exceptions nap.cpp -o app; }
keep() { cp app reference; }
detach() { mkdir -p "$(dirname "$1")"; objcopy --only-keep-debug app "$1"; strip app; }
by_id() { readelf -n "$1" | sed -n 's|.*Build ID: \(..\)\(.*\)|.build-id/\1/\2.debug|p'; }
export GOCACHE=$PWD/go-cache GOPATH=$PWD/go GOTOOLCHAIN=local GOPROXY=off
)sh";

}  // namespace

std::vector<Answer> parse_answers(const std::string& output) {
  std::vector<Answer> answers;
  Answer answer;
  for (const std::string_view line : split(output, '\n')) {
    if (line.empty()) {
      if (!answer.functions.empty()) answers.push_back(std::exchange(answer, {}));
    } else if (answer.functions.size() == answer.lines.size()) {
      answer.functions.emplace(answer.functions.begin(), line);
    } else {
      answer.lines.emplace(answer.lines.begin(), line.substr(0, line.rfind(':')));
    }
  }
  return answers;
}

bool has_frames(const std::vector<Answer>& answers, const Words& functions) {
  return std::any_of(answers.begin(), answers.end(),
                     [&](const Answer& answer) { return answer.functions == functions; });
}

Workshop::Workshop(const std::string& script) {
  shell("mkdir debug; cp '" + source_path("tests/symbolize/programs") + "'/* .\n" + script);
}

std::string Workshop::shell(const std::string& script) const {
  const Outcome outcome =
      run({"bash", "-euo", "pipefail", "-c", std::string(kShellFunctions) + script},
          {.directory = dir_.path()});
  if (outcome.status != 0) throw std::runtime_error(script + "\nfailed: " + outcome.err);
  return outcome.out;
}

std::unique_ptr<ElfFile> Workshop::open(const std::string& name) const {
  return ElfFile::open(open_regular_file(dir_ / name), dir_ / name);
}

std::string Workshop::addresses(const std::string& symbols, const std::string& file) const {
  return shell("nm -S -t d " + file + " | awk '$3 ~ /^[tTW]$/ && $4 ~ /" + symbols +
               "/ { for (i = 0; i < $2 + 0; i++) print $1 + i }'");
}

Words Workshop::probe_command(const Words& files) const {
  Words command{build_path("tests/symbolize/symbolize_probe"), dir_ / "debug"};
  for (const std::string& file : files) command.push_back(dir_ / file);
  return command;
}

Outcome Workshop::probe(const std::string& addresses, const Words& files,
                        const Words& environment) const {
  return run(probe_command(files), {.environment = environment, .input = addresses});
}

std::vector<Answer> Workshop::ask_llvm(const std::string& addresses) const {
  return parse_answers(run({"llvm-symbolizer", "--functions=short", "--obj=" + dir_ / "reference"},
                           {.input = addresses})
                           .out);
}

}  // namespace dwell::test
