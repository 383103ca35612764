#pragma once

// Settings that hold for a whole process, and so are for its `main` to make.
namespace abft {

// Call it before the first model opens. It gives LibTorch one thread for each batch and exact fp32 on a GPU,
// without which results do not repeat, and has the allocator keep freed memory.
void configure_process();

}  // namespace abft
