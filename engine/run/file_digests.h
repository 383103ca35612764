#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "engine/common/files.h"
#include "engine/common/progress.h"

namespace abft {

// Hashes every byte of a data set's files, but reads each file only once: its hash is remembered, in the
// user's cache too, for as long as its inode, size and times stay the same. Those include the time of its
// last change of status, which no program can set back.
class FileDigests {
 public:
  FileDigests(const std::string& data_name, int threads);

  // Depends on the files' contents and order alone. The monitor hears only of files that have to be read, and
  // what was read before it stops the work is not lost.
  std::string of(const std::vector<Path>& files, const Monitor& monitor);

 private:
  void load();
  void save() const;

  Path cache_;
  int threads_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::string> known_;  // By the stamp of a piece of a file.
};

}  // namespace abft
