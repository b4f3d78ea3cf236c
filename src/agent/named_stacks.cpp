#include "agent/named_stacks.h"

#include <algorithm>

#include "model/frame_names.h"

namespace dwell::agent {
namespace {

PipelineOptions with_own_symbols(PipelineOptions options) {
  options.debug = {.debuginfod = false, .own_symbols_only = true};
  return options;
}

}  // namespace

NamedStacks::NamedStacks(const PipelineOptions& options, LossLedger& losses)
    : namer_(with_own_symbols(options), losses) {}

bool NamedStacks::is_large() const {
  constexpr std::size_t kMost = 40'000;
  return stacks_.size() + frames_.size() > kMost;
}

Batch NamedStacks::name(Chunk chunk) {
  chunk.locks.clear();
  std::vector<bool> joins;
  joins.reserve(chunk.waits.size());
  for (const Chunk::Wait& wait : chunk.waits) joins.push_back(wait.joins);
  Batch batch = namer_.name(std::move(chunk));
  learn_names(batch);
  judge(batch.waits, joins);
  return batch;
}

void NamedStacks::learn_names(Batch& batch) {
  for (const ModuleRow& module : batch.modules) modules_.emplace(module.id, module);
  for (LocationRow& location : batch.locations) {
    std::string& name = location.frames.front().name;
    const ModuleRow* module = location.module ? &modules_.at(*location.module) : nullptr;
    const bool unnamed = module != nullptr && name.starts_with(unnamed_prefix(module->path));
    // Generated code lies elsewhere in each process.
    if (unnamed && module->path == "[jit]") name = module->path;
    frames_.push_back(
        table_.number_of(upload::frame_named(std::move(name), unnamed ? module->build_id : "")));
  }
  upload::Stack stack;
  for (const PathRow& path : batch.paths) {
    stack.clear();
    for (const LocationId location : path.locations) stack.push_back(frames_.at(raw(location)));
    stacks_.push_back(table_.number_of(stack));
  }
}

void NamedStacks::judge(const std::vector<WaitRow>& waits, const std::vector<bool>& joins) {
  std::vector<ForWork*> verdicts;
  std::vector<Sleep> sleeps;
  for (std::size_t i = 0; i < waits.size(); ++i) {
    if (waits[i].state != State::sleeping) continue;
    const auto [entry, is_new] = for_work_.try_emplace(case_of(waits[i]));
    const auto& [stack, syscall] = entry->first;
    // The thread that is joined may have been forgotten by the time that the wait ends.
    if (joins[i]) entry->second = ForWork::always;
    if (!is_new || joins[i]) continue;
    Sleep sleep{.syscall = syscall};
    for (const std::uint32_t frame : table_.stack(stack))
      sleep.frames.emplace_back(table_.frame(frame).name);
    // A kernel thread has nothing but work to wait for.
    if (syscall.empty() && frame_names::is_marked_as_kernel(sleep.frames.at(0)))
      entry->second = ForWork::always;
    verdicts.push_back(&entry->second);
    sleeps.push_back(std::move(sleep));
  }
  const std::vector<ForWork> answers = are_for_work(sleeps);
  for (std::size_t i = 0; i < answers.size(); ++i)
    *verdicts[i] = std::max(*verdicts[i], answers[i]);
}

ForWork NamedStacks::for_work(const WaitRow& row) const {
  return row.state == State::sleeping ? for_work_.at(case_of(row)) : ForWork::no;
}

std::uint64_t NamedStacks::identity_of(PathId path) const {
  std::vector<upload::Hash> frames;
  for (const std::uint32_t frame : table_.stack(stack_of(path)))
    frames.push_back(upload::hash_of(table_.frame(frame)));
  return raw(upload::hash_of(frames));
}

}  // namespace dwell::agent
