package hook

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A reply is our answer to an event, in the terms that all hosts share.
type reply struct {
	// message is for the person, and context for the model.
	message, context string
	// refusal keeps a prompt from the model, denies a tool, or sends back an agent that stops. It gives the reason.
	refusal string
	// grant, if set, is why a tool may run without a question.
	grant string
	// halt ends the turn as one that is not verified.
	halt bool
}

const notVerified = "NOT VERIFIED"

func (c *call) send(out io.Writer, r reply) error {
	if r == (reply{}) {
		return nil
	}
	r.message = fit(words.Plain(r.message), "`tillgreen status` shows")
	r.refusal = words.Plain(r.refusal)
	for _, line := range c.host.write(c.event, r) {
		if err := json.NewEncoder(out).Encode(line); err != nil {
			return err
		}
	}
	return nil
}

// maxText stays under the 10,000 characters past which Claude Code and Codex cut a hook's text.
const maxText = 9500

// fit leaves out the middle of a text that is too long. Its end says what to do.
func fit(text, whereWhole string) string {
	if len(text) <= maxText {
		return text
	}
	const tail = 1500
	gap := "\n\n[Cut to fit. " + whereWhole + " all of it.]\n\n"
	return strings.ToValidUTF8(text[:maxText-tail-len(gap)]+gap+text[len(text)-tail:], "")
}

// withEscapesNoted is for a text that the host will escape as XML, lest the model search the code for the escapes.
func withEscapesNoted(text string) string {
	if !strings.ContainsAny(text, "<>&") {
		return text
	}
	return text + "\nXML escapes in this message stand for the plain characters.\n"
}

func halt(message string) reply { return reply{message: message, halt: true} }

func (c *call) failure(err error) reply {
	text := notVerified + ": tillgreen: " + err.Error()
	switch c.kind {
	case commanded:
		return reply{refusal: text}
	case toolStarts:
		return reply{message: text, refusal: text + ". End your turn."}
	case stopping:
		// A host that must have the model pass this on will stop once more.
		if c.unseen {
			_ = c.folder.remove()
		}
		return halt(text)
	case prompted, sessionEnds:
		_ = c.folder.remove() // A loop that cannot be read must not outlast the person's next prompt.
	default:
	}
	return reply{message: text}
}
