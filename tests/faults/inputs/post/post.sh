# A post office. With `faulty` it refuses a heavy parcel, and counts no further than one. It never takes a label twice.
while read -r line; do
  case "$line" in
    *'"op":"reset"'*)
      echo reset >> requests.log
      sent=0 first= second=
      echo '{"ok": true, "attaches": true}' ;;
    *'"op":"attach"'*)
      if [ -e attachments.json ]; then cat attachments.json; else echo '{"ok": true}'; fi ;;
    *'"op":"observe"'*)
      printf '{"observed": %s}\n' "${first:-null}"
      first=$second second= ;;
    *'"text":"counts"'*)
      [ "$1" = faulty ] && [ $sent = 2 ] && shown=1 || shown=$sent
      first="{\"text\": \"shows {n}\", \"args\": {\"n\": $shown}}"
      echo '{"ok": true}' ;;
    *)
      label=${line##*'"value":"'} label=${label%%'"'*}
      [ $sent = 2 ] || sent=$((sent + 1))
      first='{"text": "accepts it"}' second='{"text": "prints a stamp"}'
      case "$1 $line" in
        faulty*'"heavy"'*) first="{\"text\": \"500 Internal Server Error: $label, after ${#line} ms\"}" ;;
      esac
      if [ -e "taken-$label" ]; then first='{"text": "409 Conflict"}'; fi
      if [ -n "$2" ]; then : > "taken-$label"; fi
      echo '{"ok": true}' ;;
  esac
done
