// What the commands `fleet ...` share: their filters, and one question to the server.
#pragma once

#include "cli/fleet/connection.h"
#include "render/fleet/text.h"

namespace dwell {

// `own`, and then the filters and the server's options.
std::vector<Option> with_fleet_filters(std::vector<Option> own);
// For a command that prints a list: --limit, --idle and --format, besides those.
std::vector<Option> with_list_options(std::vector<Option> own);

class Inquiry {
 public:
  explicit Inquiry(const Arguments& arguments);

  // They begin as the filters.
  FormFields parameters;
  // Passes on an option under the same name, if it was given.
  void pass(const std::string& name);

  // Says why on stderr if the selection is empty.
  Json ask(const std::string& route);
  const std::string& body() const { return body_; }
  const fleet::Captions& captions() const { return captions_; }

  // Prints the answer as --format says. `rows` is the default of --limit for text.
  int print(const std::string& route, int rows,
            std::string (*text_of)(const Json&, const fleet::Captions&));

 private:
  const Arguments& arguments_;
  upload::FleetClient client_;
  fleet::Captions captions_;
  std::string body_;
};

}  // namespace dwell
