#include "commands/bench/peer.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

Peer::Peer(const std::string& command, const std::map<std::string, std::string>& files) {
  std::string pattern = std::filesystem::temp_directory_path() / "abft-peer-XXXXXX";
  if (!mkdtemp(pattern.data())) within(pattern, fail_to_write);
  folder_ = pattern;
  for (const auto& [name, bytes] : files) write_file(folder_ / name, bytes);

  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  const std::string line = command + ' ' + shell_word(pattern);
  const std::array<const char*, 4> words{"sh", "-c", line.c_str(), nullptr};
  posix_spawnp(&process_, "sh", &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
}

Peer::~Peer() {
  close(socket_);
  waitpid(process_, nullptr, 0);
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Peer::read_line() {
  std::string line;
  for (char letter = 0; letter != '\n'; line += letter) {
    if (read(socket_, &letter, 1) != 1)
      throw InputError("--peer: ended without an answer. Its own message is above.");
  }
  return line;
}

double Peer::seconds_of(const std::string& pass) {
  send(socket_, (pass + '\n').c_str(), pass.size() + 1, MSG_NOSIGNAL);
  return parse_json(read_line()).get<double>();
}

}  // namespace abft
