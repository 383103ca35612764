#pragma once

#include <sys/types.h>

#include "engine/common/json.h"

// Lets the benchmark time a rival tool in the same run.
namespace abft {

// Another tool, in a process of its own, that times one of its passes whenever it is asked to.
// It gets a folder with job.json, images.npy and logits.npy, and speaks in lines: first a JSON object of its
// passes' names and descriptions, and then the seconds for each name that it reads.
class Peer {
 public:
  Peer(const std::string& command, const std::map<std::string, std::string>& files);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  Json passes() { return parse_json(read_line()); }
  double seconds_of(const std::string& pass);

 private:
  std::string read_line();

  Path folder_;
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace abft
