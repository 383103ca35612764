#pragma once

#include "engine/common/files.h"
#include "engine/common/progress.h"

// Asks the hub for one file, again where the connection or the server fails for a moment.
namespace abft {

// A variable that names a path, with `~` and other variables expanded as the Python client does it.
Path hub_path(const char* variable, const Path& otherwise);
Path hub_home();
bool hub_switch_is_on(const char* variable);

class HubRequest {
 public:
  // What the hub says of a file. Both hashes are safe as file names, and empty where it gave none.
  struct Answer {
    long status = 0;
    std::string commit;
    std::string blob;

    bool is_found() const { return status == 200; }
  };

  HubRequest(std::string url, const Monitor& monitor);

  Answer look_up();

  // Goes on from what an earlier try left in the file, also one of another run.
  void download(const Path& partial);

 private:
  std::string url_;
  const Monitor& monitor_;
  std::string token_;
};

}  // namespace abft
