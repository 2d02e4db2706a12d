package check

import (
	"testing"

	"github.com/tillgreen/tillgreen/internal/model"
)

func TestAHiddenCheckKeepsNoExcerpt(t *testing.T) {
	if got := concealed(model.CheckResult{Status: model.Fail, Excerpt: "the answer is 42"}); got.Excerpt != "" {
		t.Errorf("got %q", got.Excerpt)
	}
}
