// Which fields a file has. No line says so, and one alone can be read in several ways.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "read/format.h"

namespace dwell::perf_script {

struct FieldChoice {
  Match match = Match::no;  // How surely this is perf's text at all.
  bool bare = true;         // Records have neither a time nor an event.
  bool timed = false;
  bool ids = true;

  // From --header. Either may be empty.

  std::string release;
  std::string only_event;
};

FieldChoice field_choice(std::span<const std::string_view> first_lines);

}  // namespace dwell::perf_script
