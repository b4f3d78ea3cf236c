#include "cli/plot_output.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/messages.h"
#include "cli/output_file.h"

namespace dwell {
namespace {

using Renderer = std::string (*)(const Plot&);

Renderer renderer_for(const std::string& path) {
  std::string extension = path.substr(std::min(path.rfind('.'), path.size()));
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".svg") return plot_svg;
  if (extension == ".png") return plot_png;
  if (extension == ".tsv" || path == "-") return plot_tsv;
  throw UsageError("cannot tell the format of the plot from the name '" + path + "'",
                   "-o plot.svg, -o plot.png or -o plot.tsv");
}

}  // namespace

Option plot_option(const std::string& what) {
  return {"-o,--output", "OUT", "Plot " + what + ", to a .svg, .png or .tsv file."};
}

std::optional<std::string> plot_path(const Arguments& arguments) {
  std::optional<std::string> path = arguments.text("--output");
  if (path) renderer_for(*path);
  return path;
}

void write_plot(const Plot& plot, const std::string& path) {
  const Renderer render = renderer_for(path);
  ResultFile output(path);
  output.write(render(plot));
  output.finish();
  if (!output.is_stdout()) say("wrote " + path);
  const auto is_reduced = [](const Panel& panel) { return panel.reduced; };
  if (render == plot_tsv && std::any_of(plot.panels.begin(), plot.panels.end(), is_reduced)) {
    say("the points are reduced to the resolution of a picture",
        "dwell sql --format tsv, for every row");
  }
}

}  // namespace dwell
