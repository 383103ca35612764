#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/common/files.h"

namespace abft {

struct Subject;

// Keeps the outputs of a run from replacing its inputs or each other, through any spelling or link. Inputs
// and outputs may be added in any order, and the call that brings a clash to light throws an InputError. Add
// all of them before the run, so that a mistake costs neither a file nor time.
class Outputs {
 public:
  // `role` ends the sentence "is also …".
  void protect(const Path& input, const std::string& role = "an input of this run");
  void protect(const Subject& subject);

  // Also proves that the file can be written. `option` names it in messages, and is empty in the window.
  void claim(const Path& path, const std::string& option = "");

  // For outputs whose names only the run decides: all files in the folder that match the regular expression.
  void claim_all_in(const Path& folder, const std::string& names, const std::string& option = "");

 private:
  struct Rule {
    std::function<bool(const Path&)> forbids;
    std::string role;
  };
  struct Claim {
    Path path;
    std::string option;
  };

  static void check(const Claim& claim, const Rule& rule);
  void add(Rule rule);

  std::vector<Rule> rules_;
  std::vector<Claim> claims_;
};

// The entries of a folder whose names match the regular expression. None where there is no such folder.
std::vector<Path> files_named(const Path& folder, const std::string& names);

}  // namespace abft
