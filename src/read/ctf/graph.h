// Opens traces with libbabeltrace2's source, and gives the messages of each stream by itself. The
// library's own muxer would give up at a clock that steps backwards.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "read/ctf/library.h"

namespace dwell::ctf {

class Graph {
 public:
  struct Stream {
    std::string name;
    bt_message_iterator* iterator = nullptr;
  };

  // Throws an Error with the library's own words.
  explicit Graph(std::span<const std::string> folders);

  // The iterators work only during `read`.
  void run(const std::function<void(std::span<const Stream>)>& read);

 private:
  void add_source(const bt_component_class_source* kind, std::span<const std::string> folders);

  std::shared_ptr<bt_graph> graph_;
  std::vector<const bt_port_output*> ports_;
};

// The innermost cause of the last call's failure, which it clears.
std::string take_library_error();

}  // namespace dwell::ctf
