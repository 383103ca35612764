#include "engine/paper/folder.h"

#include <fmt/format.h>

#include <map>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/revision.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReportNames = R"(report\.html|summary\.csv|figure-\d+\.csv)";
constexpr const char* kTunedNames = R"(tuned-.+-(accurate|approx)-[-+.e\d]+\.json)";

// A table states it in its last column, and the other files right after the key.
int revision_of(const Path& file) {
  const std::string text = within(file, [&] { return InputFile(file).whole(256); });
  const std::size_t key = text.find(kRevisionKey);
  if (key == std::string::npos) return 1;
  const std::string stamp = text.substr(extension_of(file) == ".csv" ? text.rfind(',') : key, 32);
  std::smatch digits;
  return std::regex_search(stamp, digits, std::regex(R"(\d{1,9})")) ? std::stoi(digits.str()) : 1;
}

Path set_aside(const std::vector<Path>& files, const Path& folder, int revision) {
  Path archive = folder / fmt::format("revision-{}", revision);
  for (int number = 2; fs::exists(archive); ++number)
    archive = folder / fmt::format("revision-{}-{}", revision, number);
  made_folder(archive);
  for (const Path& file : files) fs::rename(file, archive / file.filename());
  return archive;
}

}  // namespace

std::vector<std::string> prepare_report_folder(const Path& folder, bool tunes, Outputs outputs) {
  const std::string all_names = fmt::format("{}|{}", kReportNames, kTunedNames);
  const std::string written = tunes ? all_names : kReportNames;
  const bool has_run = fs::exists(folder / "studies");
  if (const std::vector<Path> taken = files_named(folder, written); !taken.empty() && !has_run)
    throw InputError(taken.front().string() + ": is not from an earlier run. Give another folder.");
  Outputs(outputs).claim_all_in(folder, written);

  std::map<int, std::vector<Path>> by_revision;
  for (const Path& file : has_run ? files_named(folder, all_names) : std::vector<Path>()) {
    const int revision = revision_of(file);
    if (revision == kEngineRevision) continue;
    outputs.claim(file);
    by_revision[revision].push_back(file);
  }
  std::vector<std::string> notes;
  notes.reserve(by_revision.size());
  for (const auto& [revision, files] : by_revision) {
    notes.push_back(fmt::format(
        "The folder held figures from engine revision {}. They are now in {}, and none was reused.", revision,
        set_aside(files, folder, revision).filename().string()));
  }
  made_folder(folder / "studies");
  return notes;
}

}  // namespace abft
