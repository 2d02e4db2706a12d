package mirror_test

import (
	"slices"
	"testing"

	"github.com/tillgreen/tillgreen/internal/tree/mirror"
)

func TestPointReplacesEveryWholeMention(t *testing.T) {
	pointer := mirror.Pointer{From: []string{"/srv/app", "/srv/my app"}, To: "/a $copy"}
	for text, want := range map[string]string{
		"":                                   "",
		"/srv/app":                           "/a $copy",
		"/srv/app\n/srv/app/src\n":           "/a $copy\n/a $copy/src\n",
		"PATH=/srv/app:/srv/app/lib":         "PATH=/a $copy:/a $copy/lib",
		`{"url": "file:///srv/app"}`:         `{"url": "file:///a $copy"}`,
		"/srv/app/srv/app":                   "/a $copy/srv/app",
		"cc -I/srv/app/include -L/srv/app":   "cc -I/a $copy/include -L/a $copy",
		"-Wl,-rpath,/srv/app/lib":            "-Wl,-rpath,/a $copy/lib",
		"It lies in /srv/app. Look there.":   "It lies in /a $copy. Look there.",
		`/srv/my\ app /srv/my$ app`:          `/a\ $copy /a$ $copy`,
		"file:///srv/my%20app/x":             "file:///a%20$copy/x",
		"/srv/app/.gitignore":                "/a $copy/.gitignore",
		"/srv/app/.git/tillgreen":            "",
		"/srv/app/../lib":                    "",
		"/srv/apple /srv/app.bak /srv/app-2": "",
		"/srv/appé /srv/app+ /srv/app@2":     "",
		"/mnt/srv/app ./srv/app ~/srv/app":   "",
		"https://example.com/srv/app":        "",
	} {
		if want == "" {
			want = text
		}
		if got := pointer.Point(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestATreeAtTheTopIsToldFromARoute(t *testing.T) {
	const want = "/copy/bin/env /usr/login"
	if got := (mirror.Pointer{From: []string{"/usr"}, To: "/copy"}).Point("/usr/bin/env /usr/login"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamedListsThePathsBelowATree(t *testing.T) {
	got := mirror.Pointer{From: []string{"/srv/app"}}.Named("File \"/srv/app/src/a.py\", in /srv/app\n/srv/app/b.c:3: \x00/c /srv/apple/d. See /srv/app/e.go.")
	if want := []string{"src/a.py", "b.c", "e.go"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
