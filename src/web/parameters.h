// A request's parameters, and the selection that all routes read from them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "http/http.h"

namespace dwell {

struct RouteParameter {
  std::string name;
  std::string help;
};

// From the URL and the body. Throws UsageError for one that is in neither list: a misspelt filter
// would otherwise be ignored, and the answer look right.
FormFields fields_of(const HttpRequest& request, std::string_view route,
                     std::vector<RouteParameter> own, const std::vector<RouteParameter>& shared);

// An empty value counts as none. A bad one throws UsageError, which names the parameter.
class RequestParameters {
 public:
  explicit RequestParameters(FormFields fields);

  const FormFields& fields() const { return fields_; }

  std::optional<std::string> text(std::string_view name) const;
  std::string required(std::string_view name) const;
  bool flag(std::string_view name) const;  // 1, true, 0 or false.
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t least,
                                      std::int64_t most) const;
  std::optional<Nanos> time(std::string_view name) const;      // Nanoseconds, or with a unit.
  std::vector<std::string> list(std::string_view name) const;  // Separated by commas.
  std::vector<std::uint32_t> ids(std::string_view name) const;
  // One of `choices`, by default the first.
  std::string choice(std::string_view name, const std::vector<std::string>& choices) const;

 private:
  FormFields fields_;
};

// The browser names threads by thread_id, which a Selection cannot.
struct WebSelection {
  Selection selection;                    // Without the threads.
  std::vector<std::uint32_t> thread_ids;  // Empty: all.
};

std::vector<State> states_in(const RequestParameters& parameters);
WebSelection selection_in(const RequestParameters& parameters);

// As apply_selection(). Returns the selection to pass to analyses, which has the threads' tids.
Selection apply_web_selection(const Recording& recording, const WebSelection& wanted);

}  // namespace dwell
