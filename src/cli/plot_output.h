// The -o of the commands that plot.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "render/plot.h"

namespace dwell {

// "-o,--output". `what` completes the help's "Plot ...".
Option plot_option(const std::string& what);

// The value of that option, if given. Throws UsageError for an unknown extension, so call it before
// the work begins.
std::optional<std::string> plot_path(const Arguments& arguments);

// Writes SVG, PNG or TSV by the path's extension, and says so on stderr. The file appears only once
// it is whole. Throws Error.
void write_plot(const Plot& plot, const std::string& path);

}  // namespace dwell
