#include "export/other_tools.h"

#include <unistd.h>

#include <cctype>
#include <cstdlib>
#include <stdexcept>

#include "base/text.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

std::string specs() { return source_path("../shared/specs"); }

// Where scripts/test puts it, unless it is installed.
std::string duckdb_program() {
  if (on_path("duckdb")) return "duckdb";
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const std::string folder = cache != nullptr && *cache != '\0'
                                 ? cache
                                 : std::string(home != nullptr ? home : "") + "/.cache";
  const std::string path = folder + "/dwell-build/duckdb-cli/bin/duckdb";
  return access(path.c_str(), X_OK) == 0 ? path : "";
}

std::string output_of(const Words& command, const RunOptions& options) {
  const Outcome outcome = run(command, options);
  if (outcome.status != 0) throw std::runtime_error(command[0] + " failed: " + outcome.err);
  return outcome.out;
}

}  // namespace

std::string lack_of_pprof() { return on_path("go") ? "" : "go is not installed"; }

std::string lack_of_protoc() {
  if (!on_path("protoc")) return "protoc is not installed";
  const bool found = access((specs() + "/perfetto_trace.proto").c_str(), R_OK) == 0;
  return found ? "" : "../shared/specs/perfetto_trace.proto is absent";
}

std::string lack_of_duckdb() {
  return duckdb_program().empty() ? "duckdb is not installed; scripts/test gets it with micromamba"
                                  : "";
}

std::string go_pprof(const Words& arguments) {
  const ScratchDir home;
  return output_of(Words{"go", "tool", "pprof"} + arguments,
                   {.environment = {"HOME=" + home.path()}});
}

std::string duckdb_answer(const std::string& folder, const std::string& query) {
  return std::string(
      trim(output_of({duckdb_program(), "-init", "/dev/null", "-list", "-noheader", "-c", query},
                     {.directory = folder})));
}

std::vector<const Decoded*> Decoded::all(const std::string& wanted) const {
  std::vector<const Decoded*> found;
  for (const Decoded& field : fields) {
    if (field.name == wanted) found.push_back(&field);
    const std::vector<const Decoded*> below = field.all(wanted);
    found.insert(found.end(), below.begin(), below.end());
  }
  return found;
}

const Decoded& Decoded::operator[](const std::string& wanted) const {
  static const Decoded none;
  for (const Decoded& field : fields) {
    if (field.name == wanted) return field;
  }
  return none;
}

Decoded decode_perfetto(const std::string& bytes) {
  const std::string text = output_of(
      {"protoc", "--decode=perfetto.protos.Trace", "--proto_path=.", "perfetto_trace.proto"},
      {.directory = specs(), .input = bytes});
  std::vector<Decoded> open(1);
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.empty()) continue;
    if (std::isdigit(line[0]) != 0) throw std::runtime_error("unknown field " + std::string(line));
    if (line == "}") {
      open[open.size() - 2].fields.push_back(std::move(open.back()));
      open.pop_back();
    } else if (line.ends_with(" {")) {
      open.push_back({std::string(take_word(line))});
    } else {
      const std::string_view name = take_word(line);
      line = trim(line);
      if (line.starts_with('"')) line = line.substr(1, line.size() - 2);
      open.back().fields.push_back(
          {std::string(name.substr(0, name.size() - 1)), std::string(line)});
    }
  }
  return open[0];
}

std::map<std::string, std::int64_t> perfetto_stacks(const Decoded& trace,
                                                    const std::string& event) {
  std::map<std::string, std::int64_t> weights;
  std::int64_t sequence = -1;
  std::map<std::pair<std::string, std::int64_t>, const Decoded*> interned;
  for (const Decoded& packet : trace.fields) {
    const std::int64_t id = packet["trusted_packet_sequence_id"].number();
    const Decoded& defaults = packet["trace_packet_defaults"]["stack_sample_defaults"];
    if (defaults["primary_descriptor"]["name"].value == event) sequence = id;
    if (id != sequence) continue;
    for (const Decoded& entry : packet["interned_data"].fields) {
      interned[{entry.name, entry["iid"].number()}] = &entry;
    }
    const Decoded& sample = packet["stack_sample"];
    if (sample.fields.empty()) continue;
    std::string stack;
    for (const Decoded* frame_id :
         interned.at({"callstacks", sample["callstack_iid"].number()})->all("frame_ids")) {
      const Decoded& frame = *interned.at({"frames", frame_id->number()});
      EXPECT_TRUE(interned.contains({"mappings", frame["mapping_id"].number()}));
      stack += (*interned.at({"function_names", frame["function_name_id"].number()}))["str"].value;
      stack += ';';
    }
    stack.pop_back();
    weights[stack] += sample["primary_weight"].number();
  }
  return weights;
}

}  // namespace dwell::test
