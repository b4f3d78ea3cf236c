# bash's completion for dwell. The build fills in the commands from their definitions.
# shellcheck shell=bash

# Sets `options`, and `operand` for the words that are no options, to the kinds of value they take.
_dwell_describe() {
  case $1 in
    # COMMANDS
    *) return 1 ;;
  esac
}

# _dwell_offer 'KIND [WORD]...' TYPED
_dwell_offer() {
  local listed=${2%"${2##*,}"} pids
  case $1 in
    file | folder)
      # Readline's own completion of names knows about quotes and ~.
      if [[ $1 == file ]]; then compopt -o default; else compopt -o dirnames; fi
      ;;
    process)
      pids=(/proc/[0-9]*)
      _dwell_offer "words ${pids[*]#/proc/}" "$2"
      ;;
    words* | subcommands*) mapfile -t COMPREPLY < <(compgen -P "$listed" -W "${1#* }" -- "${2##*,}") ;;
  esac
}

# Completes the command that begins at that word.
_dwell_other_command() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif (($1 == COMP_CWORD)); then
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen -c -- "$2")
  else
    compopt -o default
  fi
}

_dwell() {
  local typed=$2 name='' operand='' awaited=none word i
  local -A options=()
  COMPREPLY=()
  _dwell_describe ''
  # Bash splits words at = and :, so `--format=json` and `-e sched:sched_switch` are several.
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == [=:] ]]; then
      [[ $awaited == none ]] && awaited=text
    elif [[ $awaited != none ]]; then
      awaited=none
    elif [[ $word == -- && $operand == command ]]; then
      _dwell_other_command $((i + 1)) "$typed"
      return
    elif [[ $word == -* ]]; then
      awaited=${options[$word]:-none}
    elif [[ $operand == command ]]; then
      _dwell_other_command "$i" "$typed"
      return
    elif [[ $operand == subcommands* && $word != help ]]; then
      name+=${name:+ }$word
      _dwell_describe "$name" || return 0
    fi
  done
  if [[ $awaited != none ]]; then
    _dwell_offer "$awaited" "$typed"
  elif [[ $typed == -* ]]; then
    _dwell_offer "words ${!options[*]}" "$typed"
  elif [[ $operand == command ]]; then
    _dwell_other_command "$COMP_CWORD" "$typed"
  else
    _dwell_offer "$operand" "$typed"
  fi
}

complete -F _dwell dwell
