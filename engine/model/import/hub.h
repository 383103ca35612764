#pragma once

#include "engine/common/files.h"
#include "engine/common/progress.h"

// Downloads models from the Hugging Face hub.
namespace abft {

// The folder of "OWNER/NAME[@REVISION]" in the Hugging Face cache, downloaded first unless it is there.
// `check_configs` sees that folder before any weights are fetched, and may refuse the model.
Path fetch_from_hub(const std::string& name, const Monitor& monitor,
                    const std::function<void(const Path&)>& check_configs);

// Likewise, with only the files of its tokenizer.
Path fetch_tokenizer_from_hub(const std::string& name, const Monitor& monitor);

}  // namespace abft
