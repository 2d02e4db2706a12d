package proof

import (
	"testing"

	"github.com/tillgreen/tillgreen/internal/verify"
)

func TestWhichTasksAreAboutTests(t *testing.T) {
	for task, want := range map[string]bool{
		"Add a fixture that mocks the browser": true,
		"Add tests for the password form":      true,
		"Fix the tests":                        false,
		"Get the specs passing":                false,
		"Add an export":                        false,
	} {
		var s verify.Subject
		s.Goal.Task = task
		if got := new(Prover).isAboutTests(s); got != want {
			t.Errorf("%q: got %t", task, got)
		}
	}
}
