#pragma once

#include <stdexcept>
#include <string>

// Reports bad input, with the file or option that it came from.
namespace abft {

// Something the user can put right. The message names the file or option, the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Of the host or of a GPU, whichever library ran out.
bool is_out_of_memory(const std::exception& error);

// One line for the user, about any error.
std::string explain(const std::exception& error);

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
