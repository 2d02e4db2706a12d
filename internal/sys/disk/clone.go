package disk

import (
	"errors"
	"io"
	"os"
	"time"
)

// Clone makes a new file with another's content, and with the mode and time of like. Where the file system can, the two share their blocks.
func Clone(from, to string, like Info) error { return clone(from, to, like) }

func copyPlainly(from, to string, like Info) error {
	in, err := OpenPlain(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Chmod(like.Mode), out.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, time.Unix(0, like.Modified))
}
