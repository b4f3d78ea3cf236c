#include "cli/config.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/fd.h"
#include "base/messages.h"
#include "cli/config_file.h"
#include "cli/config_keys.h"
#include "cli/spelling.h"
#include "cli/user_files.h"

namespace dwell {
namespace {

using Source = Configuration::Source;

constexpr std::string_view kSection = "call-graph";
constexpr std::size_t kMostIncludeDepth = 10;
// Ten files that each include the next ten times nest no deeper than ten.
constexpr std::size_t kMostIncludedFiles = 100;
constexpr off_t kLargestConfigFile = 1 << 20;
constexpr std::size_t kMostQuoted = 60;

const ConfigKey* key_named(std::string_view name) {
  // perf's name for it.
  if (name == "record-mode") name = "mode";
  for (const ConfigKey& key : config_keys()) {
    if (key.name == name) return &key;
  }
  return nullptr;
}

std::string refusal(const ConfigKey& key, const std::string& name, const std::string& value) {
  const auto& choices = key.flag.choices;
  return fmt::format("{} takes {}, not '{}'", name,
                     choices.empty() ? key.expected : alternatives(choices),
                     value.substr(0, kMostQuoted));
}

// On failure, errno has the cause.
std::optional<std::string> config_bytes(const std::string& path) {
  const Fd file = open_regular_file(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return std::nullopt;
  if (status.st_size <= kLargestConfigFile) return read_all(file.get());
  errno = EFBIG;
  return std::nullopt;
}

std::string why_unreadable(int error) {
  if (error == EFBIG) return fmt::format("it is larger than {} MiB", kLargestConfigFile >> 20);
  return error == EINVAL ? "not a regular file" : errno_text(error);
}

class Loader {
 public:
  Loader() {
    result_.values.resize(config_keys().size());
    for (const ConfigKey& key : config_keys()) {
      DWELL_CHECK(set(key, key.built_in, Source::built_in, "default"));
    }
  }

  // The file is perf's, so nothing in it is a mistake.
  void read_perfconfig(const std::string& path) {
    const auto bytes = config_bytes(path);
    result_.files.push_back({path, bytes.has_value()});
    for (ConfigLine& line : parse_config(bytes.value_or(""))) {
      if (line.kind != ConfigLine::Kind::assignment || line.section != kSection) continue;
      const std::string origin = fmt::format("{}:{}", path, line.number);
      const ConfigKey* key = key_named(line.key);
      // As in "dwarf,16384". After "fp" the number is a depth, which dwell does not limit.
      if (const std::size_t comma = line.value.find(',');
          key == key_named("mode") && comma != std::string::npos) {
        if (line.value.starts_with("dwarf")) {
          set(*key_named("dump-size"), line.value.substr(comma + 1), Source::perfconfig, origin);
        }
        line.value.resize(comma);
      }
      if (key == nullptr || !set(*key, line.value, Source::perfconfig, origin)) {
        result_.ignored.push_back(fmt::format("{}: '{} = {}' is ignored: dwell has no such {}",
                                              origin, line.key, line.value,
                                              key == nullptr ? "key" : "value"));
      }
    }
  }

  // `named_by` is the place that asks for the file. Without one, it need not exist.
  void read_config(const std::string& path, const std::string& named_by) {
    const auto bytes = config_bytes(path);
    const int error = errno;
    struct stat status {};
    // A home folder that this user cannot enter, as after setpriv, holds no config of theirs.
    const bool exists = stat(path.c_str(), &status) == 0;
    result_.files.push_back({path, exists});
    if (S_ISCHR(status.st_mode) || (!exists && named_by.empty())) return;  // Such as /dev/null.
    if (!bytes) {
      throw Error(fmt::format("{}cannot read the config file {}: {}",
                              named_by.empty() ? "" : named_by + ": ", path, why_unreadable(error)),
                  "correct the path or the file's permissions");
    }
    const std::pair identity{status.st_dev, status.st_ino};
    if (std::count(open_files_.begin(), open_files_.end(), identity) != 0) {
      throw Error(named_by + ": the includes form a cycle through " + path, "remove this line");
    }
    if (open_files_.size() > kMostIncludeDepth) {
      throw Error(fmt::format("{}: includes nest more than {} deep", named_by, kMostIncludeDepth),
                  "include this file from one nearer the top");
    }
    open_files_.push_back(identity);
    for (const ConfigLine& line : parse_config(*bytes)) obey(line, path);
    open_files_.pop_back();
  }

  void read_flags(const Arguments& arguments) {
    for (const ConfigKey& key : config_keys()) {
      const std::string& flag = key.flag.names;
      const auto value = arguments.text(flag);
      if (value && !set(key, *value, Source::flag, flag)) {
        throw UsageError(refusal(key, flag, *value), flag + " " + key.built_in);
      }
    }
  }

  Configuration finish() {
    CallGraphSettings built_in;
    const ConfigKey& size = *key_named("dump-size");
    size.apply(size, size.built_in, built_in);
    if (result_.call_graph.mode == UnwindMode::fp) {
      note_if_from_perf(*key_named("mode"), "cuts the stacks of code without frame pointers");
    }
    if (result_.call_graph.dump_size < built_in.dump_size) {
      note_if_from_perf(size, "cuts stacks that use more bytes than that");
    }
    return result_;
  }

 private:
  Configuration::Value& value_of(const ConfigKey& key) {
    return result_.values.at(&key - config_keys().data());
  }

  bool set(const ConfigKey& key, const std::string& text, Source source,
           const std::string& origin) {
    const auto shown = key.apply(key, text, result_.call_graph);
    if (shown) value_of(key) = {key.name, *shown, source, origin};
    return shown.has_value();
  }

  void note_if_from_perf(const ConfigKey& key, std::string_view effect) {
    const Configuration::Value& value = value_of(key);
    if (value.source != Source::perfconfig) return;
    result_.warnings.push_back(
        fmt::format("{}: {} {} {}; '{} = {}' in dwell's config file overrides it", value.origin,
                    key.name, value.text, effect, key.name, key.built_in));
  }

  void obey(const ConfigLine& line, const std::string& path) {
    const std::string place = fmt::format("{}:{}", path, line.number);
    if (line.kind == ConfigLine::Kind::malformed) {
      throw Error(fmt::format("{}: expected [SECTION] or KEY = VALUE, found '{}'", place,
                              line.value.substr(0, kMostQuoted)),
                  "correct the line, or start it with # to make it a comment");
    }
    if (line.kind == ConfigLine::Kind::section) {
      if (line.section == kSection || line.section == "include") return;
      const auto meant = nearest(line.section, {std::string(kSection), "include"});
      throw Error(fmt::format("{}: unknown section [{}]", place, line.section),
                  meant ? "[" + *meant + "]" : "[call-graph] or [include]");
    }
    if (line.section == "include" && line.key == "path") {
      if (++included_ > kMostIncludedFiles) {
        throw Error(fmt::format("{}: more than {} files are included", place, kMostIncludedFiles),
                    "include each file once");
      }
      read_config(included_path(line.value, path), place);
      return;
    }
    const ConfigKey* key = key_named(line.key);
    if (key == nullptr || line.section != kSection) reject_key(line, place);
    if (!set(*key, line.value, Source::config, place)) {
      throw Error(
          place + ": " + refusal(*key, line.key, line.value),
          key->name + " = " + nearest(line.value, key->flag.choices).value_or(key->built_in));
    }
  }

  static std::string included_path(const std::string& name, const std::string& includer) {
    if (name.starts_with('/')) return name;
    if (name.starts_with("~/") && !in_home("").empty()) return in_home(name.substr(2));
    return includer.substr(0, includer.rfind('/') + 1) + name;
  }

  [[noreturn]] static void reject_key(const ConfigLine& line, const std::string& place) {
    if (key_named(line.key) != nullptr) {
      throw Error(fmt::format("{}: '{}' belongs in the section [call-graph]", place, line.key),
                  "put the line [call-graph] above it");
    }
    std::vector<std::string> names;
    for (const ConfigKey& key : config_keys()) names.push_back(key.name);
    std::string remedy = nearest(line.key, names).value_or("one of " + alternatives(names));
    if (line.key == "unwind") remedy = "mode";
    if (line.key == "include" || line.section == "include") remedy = "[include] path = FILE";
    throw Error(fmt::format("{}: unknown key '{}'", place, line.key.substr(0, kMostQuoted)),
                remedy);
  }

  Configuration result_;
  std::vector<std::pair<dev_t, ino_t>> open_files_;
  std::size_t included_ = 0;
};

}  // namespace

Configuration load_configuration(const Arguments& arguments) {
  Loader loader;
  if (const std::string path = in_home(".perfconfig"); !path.empty()) loader.read_perfconfig(path);
  if (const std::string chosen = environment("DWELL_CONFIG"); !chosen.empty()) {
    loader.read_config(chosen, "DWELL_CONFIG");
  } else if (const std::string path = xdg_file("XDG_CONFIG_HOME", ".config", "config");
             !path.empty()) {
    loader.read_config(path, "");
  }
  loader.read_flags(arguments);
  return loader.finish();
}

CallGraphSettings call_graph_settings(const Arguments& arguments) {
  return load_configuration(arguments).call_graph;
}

CallGraphSettings call_graph_settings_for_recording(const Arguments& arguments) {
  const Configuration configuration = load_configuration(arguments);
  for (const std::string& warning : configuration.warnings) warn(warning);
  return configuration.call_graph;
}

}  // namespace dwell
