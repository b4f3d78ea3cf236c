// What a program needs in order to start, and where its loader is told to look. Nothing is opened.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace dwell::doctor {

using Folders = std::vector<std::string>;

struct Needs {
  std::string loader;
  std::vector<std::string> libraries;
  Folders rpath, runpath;
};

// `origin` is the binary's folder.
Needs needs_of(const ElfFile& file, const std::string& origin);

// Of a list such as LD_LIBRARY_PATH.
Folders folders_in(std::string list, const std::string& origin);

struct ConfiguredPath {
  std::string path;  // A folder, or the pattern of the files to include.
  bool is_include = false;
};

// Of ld.so.conf.
std::vector<ConfiguredPath> parse_loader_config(std::string_view text);

// Unset unless `head` is the start of a script.
std::optional<std::string_view> interpreter_of(std::string_view head);

}  // namespace dwell::doctor
