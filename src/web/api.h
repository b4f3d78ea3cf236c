// Finds a request's route, and answers from the cache or by running it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "web/answer_cache.h"
#include "web/isolation.h"
#include "web/route.h"

namespace dwell {

class JsonApi {
 public:
  // `baseline` may be null. The files must outlive this object.
  JsonApi(std::vector<Route> routes, const ServedFile& file, const ServedFile* baseline,
          QueryLimits limits);

  // `name` is what follows "api/". Safe for many threads. Throws Error.
  HttpResponse answer(std::string_view name, const HttpRequest& request);

 private:
  using Superseded = std::shared_ptr<std::atomic<bool>>;
  Superseded take_slot(const std::optional<std::string>& slot);
  const ServedFile& file_for(const RequestParameters& parameters) const;
  std::string run(const Route& route, const RequestParameters& parameters,
                  const std::function<bool()>& abandoned) const;

  std::vector<Route> routes_;
  const ServedFile& file_;
  const ServedFile* baseline_;
  QueryLimits limits_;
  AnswerCache cache_;
  std::mutex slots_mutex_;
  std::map<std::string, std::weak_ptr<std::atomic<bool>>> slots_;
};

}  // namespace dwell
