#compdef dwell
# zsh's completion for dwell. The build fills in the commands from their definitions.

# _dwell_subcommands WORD:SUMMARY... -- OPTION...
_dwell_subcommands() {
  local state line state_descr curcontext=$curcontext divide=${@[(i)--]}
  local -A opt_args
  local -a subcommands=("${(@)argv[1,divide-1]}")
  _arguments -C : "${(@)argv[divide+1,-1]}" '1:command:->command' '*::argument:->argument' && return
  case $state in
    command) _describe -t commands command subcommands ;;
    argument)
      curcontext=${curcontext%:*:*}-$words[1]:
      _dwell_command "${dwell_command:+$dwell_command }$words[1]"
      ;;
  esac
}

_dwell_other_command() {
  local -a precommands
  _normal
}

_dwell_command() {
  local dwell_command=$1
  case $1 in
    # COMMANDS
    *) return 1 ;;
  esac
}

_dwell_command ''
