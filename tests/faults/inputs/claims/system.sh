# A stand-in for the system under test: sh system.sh [FAULT]. It takes the likeliest step that is allowed.
# The faults `hangs`, `dawdles` and `flaky` come in test 7, and only until they have left a file FAULT.seen.
fault=$1
strikes() { [ "$fault $test" = "$1 T000007" ] && [ ! -e "$1.seen" ] && : >"$1.seen"; }
while read -r line; do
  case $line in
  *'"op":"reset"'*) test=${line#*\"test\":\"} test=${test%%-*} && echo '{"ok": true}' && continue ;;
  *'"op":"stimulus"'*) asked=$line && echo '{"ok": true}' && continue ;;
  *'"expected":[]'*) echo '{"observed": null}' && continue ;;
  esac
  text=${line#*\"text\":\"} text=${text%%\"*} args=
  case $fault:$line in
  refuses:*'refuses the loan'*) text='refuses the loan' ;;
  hints:*'shows a hint'*) text='shows a hint' ;;
  hints:*) case $asked in *shortcut*) text=crashes ;; esac ;;
  stuck:*'prints ticket'*) args='"number": 77' ;;
  *'prints ticket'*) args="\"number\": $(((1${test#T} * 617) % 1999 + 2))" ;;
  esac
  strikes hangs && sleep 60
  strikes dawdles && sleep 0.5
  strikes flaky && text=crashes
  echo "{\"observed\": {\"text\": \"$text\", \"args\": {$args}}}"
done
