#include "read/ctf/graph.h"

#include <map>
#include <utility>

#include "base/error.h"
#include "read/ctf/decoder.h"

namespace dwell::ctf {
namespace {

template <class Status>
void check(Status status) {
  if (static_cast<int>(status) != 0) throw Error(take_library_error());
}

std::shared_ptr<bt_value> new_map() { return {bt.value_map_create(), bt.value_put_ref}; }

const bt_component_class_source* source_class() {
  static const bt_plugin* plugin = nullptr;
  if (plugin == nullptr && bt.plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE,
                                          &plugin) != BT_PLUGIN_FIND_STATUS_OK) {
    throw Error("its ctf plugin is not installed");
  }
  return bt.plugin_borrow_source_component_class_by_name_const(plugin, "fs");
}

// The rotations and snapshots of one session belong together, and may hold the same packets.
std::string group_of(const std::string& folder) {
  const std::shared_ptr<bt_value> parameters = new_map();
  check(bt.value_map_insert_string_entry(parameters.get(), "type", "directory"));
  check(bt.value_map_insert_string_entry(parameters.get(), "input", folder.c_str()));
  const std::shared_ptr<bt_query_executor> query(
      bt.query_executor_create(bt_component_class_source_as_component_class_const(source_class()),
                               "babeltrace.support-info", parameters.get()),
      bt.query_executor_put_ref);
  const bt_value* answer = nullptr;
  check(bt.query_executor_query(query.get(), &answer));
  const std::shared_ptr<const bt_value> owner(answer, bt.value_put_ref);
  const bt_value* group = bt.value_get_type(answer) == BT_VALUE_TYPE_MAP
                              ? bt.value_map_borrow_entry_value_const(answer, "group")
                              : nullptr;
  return group != nullptr ? bt.value_string_get(group) : folder;
}

// A port's name is "TRACE | CLASS | STREAM", and the last is a number or the path of a file.
std::string name_of(const bt_port_output* port) {
  const std::string name = bt.port_get_name(bt_port_output_as_port_const(port));
  return "stream " + name.substr(name.find_last_of("/ ") + 1);
}

}  // namespace

std::string take_library_error() {
  const bt_error* error = bt.current_thread_take_error();
  if (error == nullptr) return "it gives no reason";
  std::string message;
  if (bt.error_get_cause_count(error) > 0) {
    message = bt.error_cause_get_message(bt.error_borrow_cause_by_index(error, 0));
  }
  bt.error_release(error);
  // What follows is a list of the library's own variables.
  const std::size_t details = message.rfind(": ", message.find('='));
  return message.find('=') == message.npos ? message : message.substr(0, details);
}

// The number is the version of the protocol between components. Only 1 can carry CTF 2.
Graph::Graph(std::span<const std::string> folders)
    : graph_(bt.graph_create(library_reads_ctf2() ? 1 : 0), bt.graph_put_ref) {
  std::map<std::string, std::vector<std::string>> groups;
  for (const std::string& folder : folders) {
    groups[folders.size() > 1 ? group_of(folder) : folder].push_back(folder);
  }
  for (const auto& [name, members] : groups) add_source(source_class(), members);
}

void Graph::add_source(const bt_component_class_source* kind,
                       std::span<const std::string> folders) {
  const std::shared_ptr<bt_value> parameters = new_map();
  bt_value* inputs = nullptr;
  check(bt.value_map_insert_empty_array_entry(parameters.get(), "inputs", &inputs));
  for (const std::string& folder : folders) {
    check(bt.value_array_append_string_element(inputs, folder.c_str()));
  }
  const bt_component_source* source = nullptr;
  check(bt.graph_add_source_component(graph_.get(), kind, folders.front().c_str(), parameters.get(),
                                      BT_LOGGING_LEVEL_NONE, &source));
  for (std::uint64_t i = 0; i < bt.component_source_get_output_port_count(source); ++i) {
    ports_.push_back(bt.component_source_borrow_output_port_by_index_const(source, i));
  }
}

// Each stream gets a sink that only notes its iterator, and the first to be run reads them all.
void Graph::run(const std::function<void(std::span<const Stream>)>& read) {
  struct Reading {
    std::vector<Stream> streams;
    std::function<void(std::span<const Stream>)> read;
  } reading{std::vector<Stream>(ports_.size()), read};
  using Slot = std::pair<Reading*, Stream*>;
  const auto note = [](bt_message_iterator* iterator, void* slot) {
    static_cast<Slot*>(slot)->second->iterator = iterator;
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_INITIALIZE_FUNC_STATUS_OK;
  };
  const auto consume = [](bt_message_iterator* /*iterator*/, void* slot) noexcept {
    Reading& all = *static_cast<Slot*>(slot)->first;
    if (const auto once = std::exchange(all.read, nullptr)) once(all.streams);
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
  };

  std::vector<Slot> slots(ports_.size());
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    reading.streams[i].name = name_of(ports_[i]);
    slots[i] = {&reading, &reading.streams[i]};
    const bt_component_sink* sink = nullptr;
    check(bt.graph_add_simple_sink_component(graph_.get(), std::to_string(i).c_str(), note, consume,
                                             nullptr, &slots[i], &sink));
    check(bt.graph_connect_ports(graph_.get(), ports_[i],
                                 bt.component_sink_borrow_input_port_by_index_const(sink, 0),
                                 nullptr));
  }
  if (!ports_.empty()) check(bt.graph_run(graph_.get()));
}

}  // namespace dwell::ctf
