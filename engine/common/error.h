#pragma once

#include <stdexcept>
#include <string>

namespace abft {

// Something the user can put right. The message names the file or option, the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs `step`, and puts `place` in front of any InputError from it.
template <class Step>
decltype(auto) within(const std::string& place, Step&& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

}  // namespace abft
