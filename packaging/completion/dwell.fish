# fish's completion for dwell. The build adds the commands from their definitions.

# Whether the words after `dwell` are exactly these.
function __dwell_follows
    set -l words (commandline -opc)
    test "$words[2..]" = "$argv"
end

# Whether they begin with these.
function __dwell_within
    set -l words (commandline -opc)
    string match -q -- "$argv *" "$words[2..] "
end

# Offers the words as the next in a list with commas.
function __dwell_list
    set -l listed (commandline -ct | string replace -r -- '^--[^=]*=' '' | string replace -r -- '[^,]*$' '')
    printf '%s\n' "$listed"$argv
end

# Completes the command that follows dwell's own options. Those that are given take a value.
function __dwell_other_command
    set -l words (commandline -opc)
    set -e words[1..2]
    while string match -q -- '-*' $words[1]
        set -l option $words[1]
        set -e words[1]
        test $option = --; and break
        contains -- $option $argv; and set -e words[1]
    end
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct) '' | string sub -e -1)
end

complete -c dwell -f
