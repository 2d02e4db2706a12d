package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// unstable lists what differs between two runs with the same failure. A pattern is tried only if the text has one of its hints.
var unstable = []struct {
	hints   []string
	pattern *lazy.Regexp
	keep    string
}{
	{[]string{"/tmp/", "/folders/", `\Temp\`}, lazy.Compile(`(?:/private)?(?:/var)?(?:/tmp/|/folders/|\\Temp\\)[^\s'":,)]*`), "TMP"},
	{[]string{"/rolls/"}, lazy.Compile(`\S*/node_modules/rolls/`), ""},
	{[]string{":"}, lazy.Compile(`(?:\d{4}[-/]\d\d[-/]\d\d[T ])\d\d:\d\d:\d\d(?:[.,]\d+)?|\d\d:\d\d:\d\d[.,]\d+`), ""},
	{[]string{":", "("}, lazy.Compile(`(\.[A-Za-z]\w{0,5}|Makefile|<anonymous>)(?::\d+(?::\d+)?|\(\d+,\d+\))`), "$1"},
	{[]string{"line ", "Line ", "oroutine ", "pid", "PID", "seed", "=="}, lazy.Compile(`\b([Ll]ine|[Gg]oroutine|pid|PID|seed)[ =:]+\d+|==\d+==`), "$1"},
	{[]string{"0x", "@"}, lazy.Compile(`\+0x[0-9a-f]+|0x[0-9a-fA-F]{6,}|@[0-9a-f]{6,8}\b|@@ [-+\d, ]+ @@`), ""},
	{[]string{"|", "│"}, lazy.Compile(`(?m)^[ >]*[\d ]*[|│]`), ""},
	{[]string{" + ", " - "}, lazy.Compile(`(?m)^ *\d+ ([-+]) `), "$1 "},
	{[]string{"s"}, lazy.Compile(`\d+\.\d+ ?(?:[nµum]?s|sec|seconds)\b|\(\d+ ?m?s\)|\b(?:in|took|after|elapsed):? \d+ ?[nµum]?s\b`), ""},
	{[]string{"127.0.0.1:", "localhost:", "]:"}, lazy.Compile(`(127\.0\.0\.1|localhost|\]):[3-6]\d{4}\b`), "$1"},
	{[]string{"-4"}, lazy.Compile(`[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}`), ""},
	{[]string{" left out]", "' ("}, lazy.Compile(`\d+ lines? left out|' \(\d+\) `), ""},
}

// Fingerprint identifies a failure across runs. It survives moved lines, timings, addresses
// and temporary paths, but not another test, file or message.
func Fingerprint(f model.Failure) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{string(f.Kind), f.Suite, f.Name, f.File, normalize(f.Message)}, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func normalize(message string) string {
	// Which of two racing accesses the detector sees first is chance.
	if strings.Contains(message, "WARNING: DATA RACE") {
		return "data race"
	}
	for _, u := range unstable {
		if containsAny(message, u.hints...) {
			message = u.pattern.ReplaceAllString(message, u.keep)
		}
	}
	return strings.Join(strings.Fields(message), " ")
}
