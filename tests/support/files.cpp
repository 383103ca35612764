#include "tests/support/files.h"

#include <sys/wait.h>

#include "engine/common/text.h"

namespace abft::test {

namespace fs = std::filesystem;

Scratch::Scratch() {
  std::string pattern = fs::temp_directory_path() / "abft test XXXXXX";
  folder_ = mkdtemp(pattern.data());
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  write_file(folder_ / name, bytes);
  return path(name);
}

Outcome run_shell(const std::string& command) {
  const Scratch scratch;
  const std::string line =
      '(' + command + ") >" + shell_word(scratch.path("out")) + " 2>" + shell_word(scratch.path("err"));
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor): the tests' own words.
  return {WEXITSTATUS(status), read_text(scratch.path("out"), 64), read_text(scratch.path("err"), 64)};
}

Outcome run_abft(const std::vector<std::string>& arguments, const std::string& before) {
  std::string command =
      before + ' ' + shell_word((fs::read_symlink("/proc/self/exe").parent_path() / "abft").string());
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  return run_shell(command);
}

}  // namespace abft::test
