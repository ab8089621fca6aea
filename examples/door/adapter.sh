#!/bin/sh
# A door and its adapter in one. With the argument `faulty`, the door opens for any code.
said=null
while read -r request; do
  case $request in
    *'"op":"reset"'*)
      said=null
      echo '{"ok": true}' ;;
    *'"op":"observe"'*)
      echo "{\"observed\": $said}"
      said=null ;;
    *'"text":"types the code"'*)
      said='{"text": "opens the door"}'
      echo '{"ok": true}' ;;
    *'"text":"types a wrong code"'*)
      said='{"text": "beeps"}'
      [ "$1" = faulty ] && said='{"text": "opens the door"}'
      echo '{"ok": true}' ;;
    *)
      echo '{"ok": false, "verdict": "error", "message": "unknown request"}' ;;
  esac
done
