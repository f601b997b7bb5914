# Where it offers nothing, the shell offers files.
_flitlab() {
  local path=flitlab commands flags options word current=${COMP_WORDS[COMP_CWORD]} previous=
  _flitlab_table "$path"
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ " $commands " == *" $word "* && (-z $previous || " $options " != *" $previous "*) ]]; then
      path+=" $word"
      _flitlab_table "$path"
    fi
    previous=$word
  done
  [[ -n $previous && " $options " == *" $previous "* ]] && return
  [[ $current == -* ]] && commands="$flags $options"
  mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
}

complete -o default -F _flitlab flitlab
