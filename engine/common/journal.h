#pragma once

#include "engine/common/json.h"

// Saves long work step by step, so that it can resume.
namespace abft {

// A file of JSON lines: a header that says what the work is, then a record for each finished step.
// A crash can only tear the last line, which is then dropped. Errors name the file.
class Journal {
 public:
  // Starts the file, or goes on with one that has the same header. Only one process may hold it.
  Journal(Path path, const OrderedJson& header);

  // The header and the records, without changing the file.
  static std::vector<Json> read(const Path& path);

  // Hands the lines to `use`, once they prove to be of that kind, and of no later version. A missing key is
  // an InputError.
  static void read_as(const Path& path, const std::string& kind, int version,
                      const std::function<void(const std::vector<Json>&)>& use);

  // Tells work apart in a file's name, so that other work starts afresh and the same work resumes.
  static std::string tag_of(const OrderedJson& header);

  const std::vector<Json>& earlier_records() const { return records_; }
  void append(const OrderedJson& record);

 private:
  Path path_;
  FileHandle file_;
  std::vector<Json> records_;
};

}  // namespace abft
