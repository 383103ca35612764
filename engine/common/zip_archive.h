#pragma once

#include <vector>

#include "engine/common/files.h"

struct zip;

namespace abft {

// Reads a zip file: .npz, .pt2 and TorchScript all are one.
class ZipArchive {
 public:
  explicit ZipArchive(const Path& path);

  std::vector<std::string> names() const;
  std::uint64_t size_of(const std::string& name) const;

  // Each call fills as much of its argument as it can, and returns how much that was.
  std::function<std::size_t(std::span<char>)> stream(const std::string& name) const;
  InputFile unpack(const std::string& name) const;
  void read(const std::string& name, std::span<char> into) const;  // Which has to be of its size.
  std::string text(const std::string& name, std::uint64_t limit_in_mib) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::uint64_t packed_bytes_ = 0;
};

}  // namespace abft
