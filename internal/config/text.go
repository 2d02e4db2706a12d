package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// MaxTextBytes is the size limit of a spec or a configuration file.
const MaxTextBytes = 1 << 20

// ReadText reads a file that a person wrote: UTF-8, or whatever its byte order mark says. Lines come back ending in LF.
func ReadText(name string, r io.Reader) (string, error) {
	return readText(name, r, MaxTextBytes)
}

func readText(name string, r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", cannotRead(name, err)
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB; shorten it", name, limit>>20)
	}
	text, err := DecodeText(name, data)
	return PlainLines(text), err
}

// PlainLines drops a byte order mark, and ends each line in LF.
func PlainLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
}

// EncodingOf is UTF-8, unless a byte order mark says otherwise. It treats the mark as text, so an edited file keeps it.
func EncodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF8
}

// DecodeText returns a file's text with its byte order mark and its own line ends. It refuses bytes that are no text.
func DecodeText(name string, data []byte) (string, error) {
	codec := EncodingOf(data)
	decoded, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return "", cannotRead(name, err)
	}
	// A decoder replaces what it cannot read, so such a line does not encode back to the same bytes.
	number := 0
	for line := range bytes.Lines(decoded) {
		number++
		encoded, err := codec.NewEncoder().Bytes(line)
		if err != nil || !bytes.HasPrefix(data, encoded) || bytes.IndexByte(line, 0) >= 0 {
			return "", fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", name, number)
		}
		data = data[len(encoded):]
	}
	return string(decoded), nil
}

// ReadTextFile is ReadText for the file at path, which errors call name.
func ReadTextFile(name, path string) (string, error) {
	return ReadTextFileUpTo(name, path, MaxTextBytes)
}

// ReadTextFileUpTo is ReadTextFile with another limit, in bytes.
func ReadTextFileUpTo(name, path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", cannotRead(name, err)
	}
	defer file.Close()
	return readText(name, file, limit)
}

func cannotRead(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
