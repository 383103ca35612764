#pragma once

#include "engine/model/graph/graph.h"

// Puts the CPU's faster exponentials in the place of LibTorch's, for language models.
namespace abft {

// For a built-in model, in whose masks each row sees one stretch of tokens.
void use_cpu_operators(Graph& graph);

// Of each row of a matrix, on any device.
at::Tensor log_softmax_of_rows(const at::Tensor& rows);

// As at::linear, for a contiguous matrix of tokens. LibTorch's threads share those out.
at::Tensor linear_of_tokens(const at::Tensor& x, const at::Tensor& w);

}  // namespace abft
