// The pieces that the fleet's answers are made of.
#pragma once

#include <functional>

#include "base/json.h"
#include "fleet/long_waits.h"
#include "web/fleet/route.h"

namespace dwell::fleet {

// What an answer is about.
struct Subject {
  // Chooses the scope's event. Throws UsageError if the one that was asked for is not there.
  Subject(const Question& question, Scope wanted);

  Scope scope;
  Inventory inventory;
  FleetEvent event{.name = "wall", .unit = "nanoseconds"};
  std::vector<Watched> watched;
};

// A JSON document in which hashes are written as what they stand for.
class Answer {
 public:
  // Calls `write` twice: once to learn which texts it needs, and once with them.
  static std::string of(const Question& question, const std::function<void(Answer&)>& write);

  JsonWriter json;

  const std::string& text(Hash hash);
  const std::vector<std::string>& frames(Hash stack);

  // Each of these adds fields to the object that is open.
  void add(std::string_view key, Weight weight);
  void add(const Subject& subject);
  void add(const StackState& key);
  void add(std::string_view key, const std::vector<Occurrence>& occurrences);

 private:
  void add_frames(Hash stack);
  void add(const Occurrence& occurrence);

  FrameNamer* namer_ = nullptr;  // Null the first time.
  std::map<Hash, std::string> texts_;
  std::map<Hash, std::vector<std::string>> frames_;
};

// 16 digits.
std::string id_of(Hash hash);

// The few frames that best say what a stack is, innermost first.
std::vector<std::string_view> summary_of(const std::vector<std::string>& frames);

}  // namespace dwell::fleet
