# A stand-in for the system under test: sh system.sh [FAULT]. It takes the likeliest step that is allowed.
fault=$1
while read -r line; do
  case $line in
  *'"op":"reset"'*) test=${line#*\"test\":\"} test=${test%%-*} && echo '{"ok": true}' && continue ;;
  *'"op":"stimulus"'*) echo '{"ok": true}' && continue ;;
  *'"expected":[]'*) echo '{"observed": null}' && continue ;;
  esac
  text=${line#*\"text\":\"} text=${text%%\"*}
  case $fault:$test:$text in
  slow:*) sleep 1 ;;
  receipt:*[13579]:'prints a receipt' | price:*[13579]:*price) text=jams ;;
  colour:*) text='\u001b[31mjams\u001b[0m\u0000' ;;
  esac
  printf '{"observed": {"text": "%s", "args": {"books": [], "total": 0}}}\n' "$text"
done
