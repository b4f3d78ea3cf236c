// A page of metrics in Prometheus' text format.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "http/http.h"

namespace dwell {

class MetricsPage {
 public:
  // It starts with the process' own CPU time and memory.
  MetricsPage();

  MetricsPage& gauge(std::string_view name, std::string_view help, double value);
  MetricsPage& counter(std::string_view name, std::string_view help, double value);
  // One series for each value of `label`.
  MetricsPage& counter(std::string_view name, std::string_view help, std::string_view label,
                       const std::map<std::string, double>& values);

  HttpResponse response() const;

 private:
  void introduce(std::string_view name, std::string_view help, std::string_view type);

  std::string text_;
};

}  // namespace dwell
