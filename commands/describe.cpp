#include "commands/describe.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

namespace abft {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

std::string as_roff(std::string_view text) {
  std::string roff = "\\&";
  for (const char letter : text)
    roff += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return roff;
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string page = fmt::format(R"(.\" -*- coding: UTF-8 -*-
.TH ABFT 1
.SH NAME
abft, abft-explorer \- bit flips and approximate checksums in neural networks
.SH SYNOPSIS
.B abft
.I command
.RI [ options ]
.br
.B abft\-explorer
.RI [ options ]
.SH DESCRIPTION
{}
.B abft\-explorer
opens a window, and takes the options of
.B eval
that choose the model, the data and the settings.
.SH EXIT STATUS
0 on success, 2 for bad input, and 1 for any other failure.
.SH COMMANDS
)",
                                 as_roff(app.get_description()));
  for (const CLI::App* command : commands_of(app)) {
    page += fmt::format(".SS {}\n{}.\n", command->get_name(), as_roff(command->get_description()));
    for (const CLI::Option* option : command->get_options())
      page += fmt::format(
          ".TP\n.B {}\n{}\n",
          as_roff(option->get_name(false, option->nonpositional()) + ' ' + option->get_type_name()),
          as_roff(option->get_description()));
  }
  return page;
}

std::string bash_completion(const CLI::App& app) {
  std::string values;
  for (const Field field : kFields) {
    if (!info_of(field).choices.empty())
      values +=
          fmt::format("    --{}) words='{}' ;;\n", name_of(field), fmt::join(info_of(field).choices, " "));
  }
  std::string names;
  std::string options;
  for (const CLI::App* command : commands_of(app)) {
    names += command->get_name() + ' ';
    options += fmt::format("      {}) words='", command->get_name());
    for (const CLI::Option* option : command->get_options())
      for (const std::string& name : option->get_lnames()) options += "--" + name + ' ';
    options += "' ;;\n";
  }
  return fmt::format(R"(_abft() {{
  local words=
  case $3 in
{}    --device) words='auto cpu cuda cuda-sim' ;;
  esac
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ $2 == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _abft abft
)",
                     values, names, options);
}

}  // namespace abft
