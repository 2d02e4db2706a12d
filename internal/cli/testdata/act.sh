# A scripted agent for projects/roles.txtar. Its Nth call in a project runs part N of the variable that $1 names, or else the last. | parts them.
count="$WORK/${PWD##*/}.$1"
echo >> "$count"
calls=$(wc -l < "$count")

# code BODY writes Half, and unit NAME BODY writes a test into NAME_test.go.
code() { printf 'package half\n\nfunc Half(n int) int { %s }\n' "$1" > half.go; }
unit() { printf 'package half\n\nimport "testing"\n\nfunc Test%s(t *testing.T) {\n\t%s\n}\n' "$1" "$2" > "$1_test.go"; }
# want NAME IN OUT writes a test of Half.
want() { unit "$1" "if got := Half($2); got != $3 { t.Errorf(\"got %d, want $3\", got) }"; }

eval "parts=\$$1"
while [ $((calls -= 1)) -gt 0 ]; do parts=${parts#*|}; done
eval "${parts%%|*}"
