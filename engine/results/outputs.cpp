#include "engine/results/outputs.h"

#include <algorithm>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/file_identity.h"
#include "engine/common/text.h"
#include "engine/results/subject_files.h"
#include "engine/results/written_files.h"

namespace abft {
namespace {

std::string place_of(const Path& path, const std::string& option) {
  return (option.empty() ? "" : option + ' ') + printable(path.string());
}

std::string role_of_output(const std::string& option) {
  return option.empty() ? "another output of this run" : "written by " + option;
}

}  // namespace

std::vector<Path> files_named(const Path& folder, const std::string& names) {
  const std::regex wanted(names);
  std::vector<Path> files;
  std::error_code absent;
  for (const Path& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (std::regex_match(entry.filename().string(), wanted)) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

void Outputs::check(const Claim& claim, const Rule& rule) {
  if (rule.forbids(claim.path))
    throw InputError(place_of(claim.path, claim.option) + ": is also " + rule.role + ". Give another name.");
}

void Outputs::add(Rule rule) {
  for (const Claim& claim : claims_) check(claim, rule);
  rules_.push_back(std::move(rule));
}

void Outputs::protect(const Path& input, const std::string& role) {
  if (!input.empty()) add({[input](const Path& path) { return is_same_file(path, input); }, role});
}

void Outputs::protect(const Subject& subject) {
  add({[model = subject.info().source, files = subject.info().files](const Path& path) {
         return std::ranges::any_of(files, [&](const Path& own) { return is_same_file(path, own); }) ||
                belongs_to_model(path, model);
       },
       "an input, or would be read as one: it belongs to the model"});
  add({[subject](const Path& path) { return belongs_to_data(path, subject); },
       "an input, or would be read as one: it belongs to the data"});
}

void Outputs::claim(const Path& path, const std::string& option) {
  const Claim claim{path, option};
  for (const Rule& rule : rules_) check(claim, rule);
  check(claim, {is_journal, "a study, whose trials would be lost"});
  within(place_of(path, option), [&] { const OutputFile trial(path); });
  protect(path, role_of_output(option));
  claims_.push_back(claim);
}

void Outputs::claim_all_in(const Path& folder, const std::string& names, const std::string& option) {
  Outputs before = *this;
  for (const Path& file : files_named(folder, names)) before.claim(file, option);
  add({[=](const Path& path) {
         const Path target = resolved(path);
         return target == resolved(folder) ||
                (is_same_file(target.parent_path(), folder) &&
                 std::regex_match(target.filename().string(), std::regex(names)));
       },
       role_of_output(option)});
  claims_ = before.claims_;
}

}  // namespace abft
