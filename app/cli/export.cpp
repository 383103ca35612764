#include "app/cli/commands.h"
#include "engine/common/error.h"
#include "engine/config/export_forms.h"

namespace abft {

void run_export(const Invocation& invocation) {
  const Path config = invocation.files.at(0);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> out = output_path(invocation.options, "out", outputs);
  if (!out || is_whole_export(*out)) throw InputError("--out: has to name a file that ends in .csv or .h.");
  write_file(*out, within(config, [&] {
    read_json(config);  // For its checks. It would lose the layers' order.
    return export_text(OrderedJson::parse(read_text(config, 16), nullptr, true, true), *out);
  }));
}

}  // namespace abft
