#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

// Errors from here give the cause and leave it to the caller to name the file.
namespace abft {

using Path = std::filesystem::path;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

// Random access from any number of threads.
class InputFile {
 public:
  explicit InputFile(const Path& path);

  // Copies a stream, such as a decompressor's output, to an unnamed temporary file. `read` returns 0 at the
  // end.
  static InputFile spool(std::uint64_t packed_bytes, const std::function<std::size_t(std::span<char>)>& read);

  // An unnamed temporary file. `append` returns where the bytes went, and one thread calls it at a time.
  static InputFile temporary();
  std::uint64_t append(std::string_view bytes);

  std::uint64_t size() const { return size_; }
  void read(std::uint64_t offset, void* into, std::uint64_t bytes) const;
  std::string read(std::uint64_t offset, std::uint64_t bytes) const;
  std::string head(std::uint64_t at_most) const { return read(0, std::min(at_most, size_)); }
  std::string whole(std::uint64_t limit_in_mib) const;
  std::string sha256() const;

 private:
  InputFile(FileHandle file, std::uint64_t size) : file_(std::move(file)), size_(size) {}

  FileHandle file_;
  std::uint64_t size_ = 0;
};

// Appears under its name whole, on commit, or not at all.
class OutputFile {
 public:
  explicit OutputFile(const Path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit(std::string_view last_bytes = {});

 private:
  Path path_;
  Path draft_;
  FileHandle file_;
};

void write_file(const Path& path, std::string_view bytes);  // This error does name the file.
[[noreturn]] void fail_to_write();                          // With errno's cause.

// Makes it and its parents, if need be. This error does name the folder.
Path made_folder(const Path& path);

// UTF-8, or UTF-16 where a byte order mark says so.
std::string read_text(const Path& path, std::uint64_t limit_in_mib);

std::string extension_of(const Path& path);  // In lower case.
std::string sha256(std::string_view bytes);

// Refuses an archive that unpacks to far more than real data do.
void check_unpacked_size(std::uint64_t unpacked_bytes, std::uint64_t packed_bytes);

std::string environment_variable(const char* name, const std::string& otherwise = "");
Path cache_home();

// The demo and the export helper, which lie beside the programs.
Path resource_path(const Path& name);

// For a library, whose program lies elsewhere. Call it before all else.
void use_resources_in(const Path& folder);

}  // namespace abft
