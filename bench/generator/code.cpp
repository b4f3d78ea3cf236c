#include "generator/code.h"

#include <fmt/core.h>

#include <array>

namespace dwell::generator {

PathId Code::path(Batch& batch, const std::vector<std::string>& frames) {
  if (paths_.empty()) batch.modules.push_back({ModuleId{1}, "/usr/bin/example", ""});
  std::vector<LocationId> locations;
  for (const std::string& name : frames) {
    const auto [location, added] = locations_.try_emplace(name, LocationId(locations_.size() + 1));
    const std::uint32_t number = raw(location->second);
    if (added) {
      batch.locations.push_back(
          {location->second, ModuleId{1}, FileAddress{64 * number}, {{name}}});
    }
    locations.push_back(location->second);
  }
  const auto [path, added] = paths_.try_emplace(locations, PathId(paths_.size() + 1));
  if (added) {
    batch.stacks.push_back({StackId{raw(path->second)}, {frames.begin(), frames.end()}, true});
    batch.paths.push_back({path->second, StackId{raw(path->second)}, locations});
  }
  return path->second;
}

std::string function_name(std::uint64_t number) {
  constexpr std::array kSpaces{"storage", "net", "query", "cache", "auth"};
  constexpr std::array kClasses{"Table", "Session", "Planner", "Index", "Buffer", "Codec", "Log"};
  constexpr std::array kVerbs{"read", "flush", "parse", "merge", "find", "encode", "visit", "scan"};
  return fmt::format("{}::{}::{}_{}", kSpaces.at(number % kSpaces.size()),
                     kClasses.at(number % kClasses.size()), kVerbs.at(number % kVerbs.size()),
                     number / 280);
}

}  // namespace dwell::generator
