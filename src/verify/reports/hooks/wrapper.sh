#!/bin/sh
# Stands on PATH as HOOKS/NAME/NAME, and starts the real NAME with proctor's hooks in place.
# A command such as `PYTHONPATH=src pytest` would otherwise have dropped them.
proctor_folder=${0%/*}
proctor_hooks=${proctor_folder%/*}
proctor_name=${0##*/}

# A version manager's shim may search PATH again, and must not find this file.
proctor_path=:$PATH:
while :; do
  case $proctor_path in
    *":$proctor_folder:"*)
      proctor_path=${proctor_path%%":$proctor_folder:"*}:${proctor_path#*":$proctor_folder:"} ;;
    *) break ;;
  esac
done
proctor_path=${proctor_path#:}
PATH=${proctor_path%:}

case :${PYTHONPATH-}: in
  *":$proctor_hooks:"*) ;;
  *) export PYTHONPATH="$proctor_hooks${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
case ${NODE_OPTIONS-} in
  *"$proctor_hooks/node.cjs"*) ;;
  *) export NODE_OPTIONS="--require \"$proctor_hooks/node.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac

case "$proctor_name $* " in
  go*" test "* | cargo*" test "* | cargo*" t "*)
    set -- "$NODE_OPTIONS" "$proctor_name" "$@"
    NODE_OPTIONS= exec "$proctor_hooks/runtime" "$proctor_hooks/relay.cjs" "$@" ;;
esac
exec "$proctor_name" "$@"
