#pragma once

#include "engine/model/graph/graph.h"

// Puts the CPU's faster operators in the place of LibTorch's.
namespace abft {

void use_cpu_pooling(Graph& graph);

// For a built-in language model, in whose masks each row sees one stretch of tokens.
void use_cpu_exponentials(Graph& graph);

// Of each row of a matrix, on any device.
at::Tensor log_softmax_of_rows(const at::Tensor& rows);

// As at::linear, for a contiguous matrix of tokens. LibTorch's threads share those out.
at::Tensor linear_of_tokens(const at::Tensor& x, const at::Tensor& w);

}  // namespace abft
