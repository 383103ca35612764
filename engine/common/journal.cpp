#include "engine/common/journal.h"

#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

constexpr std::uint64_t kLargestMiB = 256;

std::string line_of(const OrderedJson& json) { return json_line(json) + '\n'; }

struct Contents {
  std::vector<Json> lines;
  std::size_t whole_bytes = 0;  // Up to a torn last line.
  bool ends_its_line = true;
};

Contents contents_of(const Path& path) {
  const std::string text = InputFile(path).whole(kLargestMiB);
  Contents contents;
  std::istringstream stream(text);
  std::size_t number = 0;
  for (std::string line; std::getline(stream, line);) {
    ++number;
    if (stream.eof() && !Json::accept(line)) break;
    if (!trim(line).empty())
      contents.lines.push_back(within("line " + std::to_string(number), [&] { return parse_json(line); }));
    contents.ends_its_line = !stream.eof();
    contents.whole_bytes += line.size() + (stream.eof() ? 0 : 1);
  }
  if (contents.lines.empty() || !contents.lines.front().contains("study"))
    throw InputError("is not a study. Give a study, or a name that is not in use.");
  return contents;
}

}  // namespace

Journal::Journal(Path path, const OrderedJson& header) : path_(std::move(path)) {
  within(path_, [&] {
    if (std::error_code error; !std::filesystem::exists(path_, error))
      OutputFile(path_).commit(line_of(header));
    file_.reset(std::fopen(path_.c_str(), "abe"));
    if (!file_) fail_to_write();
    if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw InputError("is in use by another run. Wait for that to end.");
    const Contents contents = contents_of(path_);
    const Json difference = Json::diff(contents.lines.front(), parse_json(line_of(header)));
    if (!difference.empty()) {
      throw InputError("belongs to a run that differs in " +
                       in_quotes(difference[0]["path"].get<std::string>().substr(1)) +
                       ". Repeat that run's options, or give another name.");
    }
    records_.assign(contents.lines.begin() + 1, contents.lines.end());
    if (ftruncate(fileno(file_.get()), static_cast<off_t>(contents.whole_bytes)) != 0) fail_to_write();
    if (!contents.ends_its_line) std::fputc('\n', file_.get());
  });
}

std::vector<Json> Journal::read(const Path& path) {
  return within(path, [&] { return contents_of(path).lines; });
}

void Journal::read_as(const Path& path, const std::string& kind, int version,
                      const std::function<void(const std::vector<Json>&)>& use) {
  const std::vector<Json> lines = read(path);
  within(path, [&] {
    try {
      if (lines.front().at("study") != kind)
        throw InputError("is a study of the kind " + in_quotes(lines.front().at("study").get<std::string>()) +
                         ". Give one of the kind " + in_quotes(kind) + '.');
      if (const Json& saved = lines.front().at("version"); saved < 1 || saved > version)
        throw InputError("is from a later release. Update ABFT Explorer.");
      use(lines);
    } catch (const Json::exception& error) {
      throw InputError("is damaged: " + cause_of(error) + ". Restore it from a copy.");
    }
  });
}

std::string Journal::tag_of(const OrderedJson& header) {
  return sha256(parse_json(line_of(header)).dump()).substr(0, 8);  // With sorted keys.
}

void Journal::append(const OrderedJson& record) {
  within(path_, [&] {
    std::FILE* file = file_.get();
    if (std::fputs(line_of(record).c_str(), file) < 0 || std::fflush(file) != 0 || fsync(fileno(file)) != 0)
      fail_to_write();
  });
}

}  // namespace abft
