package io.penstock.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    description = "Print a script that completes commands and options in Bash and Zsh.",
    footer = "%nExample: source <(penstock completion)")
final class CompletionCommand extends BaseCommand {
  @Override
  boolean execute() {
    out().print(AutoComplete.bash("penstock", Main.commandLine(name -> true)));
    return true;
  }
}
