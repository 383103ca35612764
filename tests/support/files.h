#pragma once

#include <gmock/gmock.h>

#include "engine/common/error.h"
#include "engine/common/json.h"

namespace abft::test {

// A folder that goes when the test ends.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name = "") const { return folder_ / name; }
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  Path folder_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  Json json() const { return parse_json(out); }
};

Outcome run_shell(const std::string& command);

// `before` is shell text that leads up to the program, such as "ulimit -f 1;".
Outcome run_abft(const std::vector<std::string>& arguments, const std::string& before = "");

inline auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(cause));
}

}  // namespace abft::test
