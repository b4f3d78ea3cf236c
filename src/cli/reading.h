// What the commands that read a recording share.
#pragma once

#include <string>
#include <vector>

#include "analysis/selection.h"
#include "cli/command.h"
#include "store/recording.h"

namespace dwell {

// FILE, which defaults to recording.dwell.
Option file_argument();

// The options, then the filters (--pid, --from and the others) and those of an import. Each command
// declares its own --format, since the choices differ.
std::vector<Option> with_filters(std::vector<Option> options);

// FILE, and then with_filters().
std::vector<Option> reading_options(std::vector<Option> own);

// The names in "a,b", over all repeats of the option.
std::vector<std::string> listed_names(const Arguments& arguments, const std::string& option);

struct Reading {
  Recording recording;  // With the analysis views defined and the selection applied.
  Selection selection;
  std::string filters;  // As they were typed: "--pid 12 --state running". Empty if there are none.
};

// Whether a command's text lists the losses. Those of an import are then not said twice.
enum class Losses : bool { unlisted, listed };

// Throws Error, or UsageError for a mistake in a filter.
Reading open_reading(const Arguments& arguments, Losses losses = Losses::unlisted);

// For a command that found no time to show: says why on stderr, and what the recording does hold.
void explain_emptiness(const Reading& reading);

}  // namespace dwell
