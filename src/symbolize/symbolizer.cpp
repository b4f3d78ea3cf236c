#include "symbolize/symbolizer.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "binary/go_table.h"
#include "symbolize/cached_debug_info.h"
#include "symbolize/module_files.h"
#include "symbolize/names.h"
#include "symbolize/symbol_table.h"
#include "symbolize/x86_64/plt.h"

namespace dwell {

struct ModuleSymbolizer::Impl {
  ModuleOrigin origin;
  std::unique_ptr<ElfFile> binary;
  DebugSearch search;
  bool failed = false;

  // Each is read when it is first needed.
  std::optional<ModuleFiles> files;
  std::optional<SymbolTable> functions;
  std::optional<SymbolTable> variables;
  std::optional<GoTable> go_table;
  std::optional<CachedDebugInfo> debug_info;
  std::optional<PltStubs> stubs;

  const ModuleFiles& find_files() {
    if (!files) files.emplace(origin, binary.get(), search);
    return *files;
  }

  void read_functions() {
    functions.emplace(SymbolTable::Kind::functions, find_files().with_symbols());
    const ElfFile* code = files->with(".text");
    if (code != nullptr) go_table = GoTable::read(*code);
    const ElfFile* dwarf = search.own_symbols_only ? nullptr : files->with(".debug_info");
    if (dwarf != nullptr) debug_info.emplace(origin, *dwarf, search);
  }

  std::string stub_name(FileAddress address) {
    const ElfFile* code = files->with(".text");
    if (code == nullptr) return {};
    if (!stubs) stubs.emplace(*code, *functions);
    const auto target = stubs->target_at(address);
    return target ? bare_name(*target) + "@plt" : "";
  }

  std::vector<SourceFrame> frames_at(FileAddress address) {
    if (!functions) read_functions();
    std::vector<SourceFrame> frames;
    if (debug_info) frames = debug_info->frames_at(address);
    if (frames.empty()) frames.emplace_back();
    // The symbol is preferred to DWARF's name: it is the public one of several aliases, and the
    // same whether or not debug information is installed.
    SourceFrame& outermost = frames.front();
    if (auto go = go_table ? go_table->entry_at(address) : std::nullopt) {
      outermost.function = go->function;
      if (outermost.file.empty()) {
        outermost = {std::string(go->function), std::string(go->file), go->line};
      }
    } else if (const auto symbol = functions->find(address)) {
      outermost.function = bare_name(symbol->name);
    } else if (outermost.function.empty()) {
      outermost.function = stub_name(address);
    }
    if (outermost.function.empty()) return {};
    for (SourceFrame& frame : frames) {
      frame.function = valid_utf8(frame.function);
      frame.file = valid_utf8(frame.file);
    }
    return frames;
  }

  std::optional<std::string> variable_at(FileAddress address) {
    if (!variables) variables.emplace(SymbolTable::Kind::variables, find_files().with_symbols());
    const auto symbol = variables->find(address);
    if (!symbol) return std::nullopt;
    const std::string name = valid_utf8(bare_name(symbol->name));
    return symbol->offset == 0 ? name : fmt::format("{}+{:#x}", name, symbol->offset);
  }

  // A file can be overwritten after it was opened, and descriptors can run out.
  template <class Result>
  Result guarded(Result (Impl::*lookup)(FileAddress), FileAddress address) {
    try {
      if (!failed) return (this->*lookup)(address);
    } catch (const Error& error) {
      failed = true;
      warn(std::string(error.what()) + ", so its frames lack names");
    }
    return {};
  }
};

ModuleSymbolizer::ModuleSymbolizer(ModuleOrigin origin, std::unique_ptr<ElfFile> binary,
                                   DebugSearch search)
    : impl_(new Impl{std::move(origin), std::move(binary), std::move(search)}) {}

ModuleSymbolizer::~ModuleSymbolizer() = default;

std::vector<SourceFrame> ModuleSymbolizer::frames_at(FileAddress address) {
  return impl_->guarded(&Impl::frames_at, address);
}

std::optional<std::string> ModuleSymbolizer::variable_at(FileAddress address) {
  return impl_->guarded(&Impl::variable_at, address);
}

}  // namespace dwell
