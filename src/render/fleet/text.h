// The answers of a fleet's server, for a terminal. They are read from its JSON.
#pragma once

#include <functional>
#include <string>

#include "base/json_reader.h"
#include "base/time.h"
#include "render/terminal.h"

namespace dwell::fleet {

struct Captions {
  Terminal terminal;
  std::string filters;  // As typed, each after a space.
  std::string server;   // Likewise, the options that reach the server.
  std::function<std::string(Nanos)> format_moment;
};

std::string top_text(const Json& answer, const Captions& captions);
std::string diff_text(const Json& answer, const Captions& captions);
std::string outliers_text(const Json& answer, const Captions& captions);
std::string waits_text(const Json& answer, const Captions& captions);
std::string labels_text(const Json& answer, const Captions& captions);

// "3 hosts, from … to …; 2.50 h watched".
std::string describe_subject(const Json& subject, const Captions& captions);
// As format_weight(), but of any size: "41.7 h", "1,204 d".
std::string format_amount(double weight, std::string_view unit);

}  // namespace dwell::fleet
