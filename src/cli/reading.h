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

// --pid, --tid, --thread, --state, --from, --to, --intervals, --min-wait, --no-kernel and --event.
// Each command declares its own --format, since the choices differ.
std::vector<Option> filter_options();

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
