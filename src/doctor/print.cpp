#include "doctor/print.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/text.h"
#include "render/page.h"
#include "render/table.h"

namespace dwell::doctor {
namespace {

std::string word_for(Share share) {
  return std::array{"unknown", "no", "partly", "yes"}[raw(share)];
}

std::string word_for(SymbolCoverage symbols) {
  return std::array{"none", "exported", "mini", "all"}[raw(symbols)];
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase(lines, "");
  return lines;
}

// `lead`, and the text broken between words to the right of it.
std::string beside(const std::string& lead, std::string_view text, const Terminal& terminal) {
  Page page(terminal);
  const bool pasted = text.starts_with("sudo ");
  pasted ? page.command(lead.size(), text) : page.paragraph(lead.size(), text);
  return lead + page.text().substr(std::min(lead.size(), page.text().size() - 1));
}

std::string remedy_text(std::string_view remedy, std::size_t indent, const Terminal& terminal) {
  std::string text;
  for (const std::string_view line : lines_of(remedy)) {
    text += beside(std::string(indent, ' ') + (text.empty() ? "try: " : "     "), line, terminal);
  }
  return text;
}

std::string notes_text(const std::vector<Note>& notes, const Terminal& terminal) {
  std::string text;
  for (const Note& note : notes)
    text += "\n" + beside("", note.text, terminal) + remedy_text(note.remedy, 2, terminal);
  return text;
}

const BackendHealth* best_backend(const MachineHealth& health) {
  for (const BackendHealth& backend : health.backends) {
    if (!backend.obstacle) return &backend;
  }
  return nullptr;
}

std::string setting_text(std::optional<int> value) {
  return value ? std::to_string(*value) : "absent";
}

void write_remedies(JsonWriter& json, std::string_view remedy) {
  json.key("remedies").begin_array();
  for (const std::string_view line : lines_of(remedy)) json.value(line);
  json.end_array();
}

std::string finish_with_notes(JsonWriter& json, const std::vector<Note>& notes) {
  json.key("notes").begin_array();
  for (const Note& note : notes) {
    write_remedies(json.begin_object().field("text", note.text), note.remedy);
    json.end_object();
  }
  return json.end_array().end_object().take();
}

std::optional<std::string_view> or_null(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::string as_text(const MachineHealth& health, const Terminal& terminal) {
  const BackendHealth* best = best_backend(health);
  std::string text = best != nullptr
                         ? fmt::format("dwell record will use the {} backend.\n\n", best->name)
                         : "No backend works for this user.\n\n";
  for (const BackendHealth& backend : health.backends) {
    const std::string verdict = backend.obstacle ? "blocked: " + backend.obstacle->cause
                                : backend.blind_to.empty()
                                    ? "works"
                                    : fmt::format("works, without {}", backend.blind_to);
    text += beside(fmt::format("  {:<6}", backend.name), verdict, terminal);
    if (backend.obstacle) text += remedy_text(backend.obstacle->remedy, 8, terminal);
  }
  Table facts({{}, {}});
  facts.add({"Linux", health.kernel});
  facts.add({"perf_event_paranoid", setting_text(health.perf_event_paranoid)});
  facts.add({"Yama's ptrace_scope", setting_text(health.ptrace_scope)});
  facts.add({"kernel symbols", health.kernel_symbols ? "readable" : "hidden"});
  return text + "\n" + facts.text(terminal, 2) + notes_text(health.notes, terminal);
}

std::string as_text(const ProgramHealth& health, const Terminal& terminal) {
  Table table({{"unwind tables"}, {"frame pointers"}, {"symbols"}, {"debug info"}, {"module"}});
  bool all_have_rules = true;
  for (const ModuleHealth& module : health.modules) {
    all_have_rules &= module.unwinding.rules == Share::most;
    constexpr std::size_t kOtherColumns = 53;
    const std::string name = Page(terminal).fits(kOtherColumns, module.path)
                                 ? module.path
                                 : "…/" + module.path.substr(module.path.rfind('/') + 1);
    if (!module.error.empty()) {
      table.add({"-", "-", "-", "-", name});
      continue;
    }
    const char* debug_info = module.names.debug_file.empty() ? "yes" : "separate";
    table.add({word_for(module.unwinding.rules), word_for(module.unwinding.frame_pointers),
               word_for(module.names.symbols), module.names.debug_info ? debug_info : "no", name});
  }
  const char* verdict =
      all_have_rules ? "Every module has unwind tables, so stacks need no frame pointers.\n\n" : "";
  return verdict + table.text(terminal) + notes_text(health.notes, terminal);
}

std::string as_json(const MachineHealth& health) {
  const BackendHealth* best = best_backend(health);
  JsonWriter json;
  json.begin_object()
      .field("backend", or_null(best != nullptr ? best->name : ""))
      .field("kernel", health.kernel)
      .field("perf_event_paranoid", health.perf_event_paranoid)
      .field("ptrace_scope", health.ptrace_scope)
      .field("kernel_symbols", health.kernel_symbols);
  json.key("backends").begin_array();
  for (const BackendHealth& backend : health.backends) {
    const Obstacle obstacle = backend.obstacle.value_or(Obstacle{});
    json.begin_object()
        .field("name", backend.name)
        .field("works", !backend.obstacle)
        .field("blind_to", or_null(backend.blind_to))
        .field("cause", or_null(obstacle.cause));
    write_remedies(json, obstacle.remedy);
    json.end_object();
  }
  return finish_with_notes(json.end_array(), health.notes);
}

std::string as_json(const ProgramHealth& health) {
  JsonWriter json;
  json.begin_object().key("modules").begin_array();
  for (const ModuleHealth& module : health.modules) {
    json.begin_object().field("path", module.path).field("error", or_null(module.error));
    if (module.error.empty()) {
      json.field("build_id", or_null(module.build_id))
          .field("unwind_tables", word_for(module.unwinding.rules));
      json.key("unwind_sections").begin_array();
      for (const std::string_view table : module.unwinding.tables) json.value(table);
      json.end_array()
          .field("frame_pointers", word_for(module.unwinding.frame_pointers))
          .field("symbols", word_for(module.names.symbols))
          .field("debug_info", module.names.debug_info)
          .field("debug_file", or_null(module.names.debug_file))
          .field("package", or_null(module.package))
          .field("install", or_null(module.debug_package));
    }
    json.end_object();
  }
  return finish_with_notes(json.end_array(), health.notes);
}

}  // namespace dwell::doctor
