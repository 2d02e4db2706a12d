package snapshot

import (
	"context"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// A pack is the path of one of git's pack files, without the extension. gitformat-pack(5) describes them.
type pack string

func (s *Store) packFolder() string { return filepath.Join(s.dir, "objects", "pack") }

func (s *Store) packs() []pack {
	entries, _ := os.ReadDir(s.packFolder())
	var packs []pack
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".pack"); ok && strings.HasPrefix(name, "pack-") {
			packs = append(packs, pack(filepath.Join(s.packFolder(), name)))
		}
	}
	return packs
}

func (p pack) data() string  { return string(p) + ".pack" }
func (p pack) index() string { return string(p) + ".idx" }

// beingWritten reports whether the import that made the pack has yet to end.
func (p pack) beingWritten() bool { return exists(string(p) + ".keep") }

// remove deletes the data first. An index that is left over is harmless, whereas data would be indexed again.
func (p pack) remove() error {
	for _, extension := range []string{".pack", ".idx", ".rev", ".bitmap", ".keep"} {
		if err := os.Remove(string(p) + extension); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// A packedObject is a line of a pack's index.
type packedObject struct {
	id     string
	crc    uint32 // of its bytes in the pack
	offset int64
}

// objects reads an index of version 2: a header, a table of counts, and then a column for each field.
func (p pack) objects() ([]packedObject, error) {
	const start = 8 + 256*4
	const inLongTable = 1 << 31
	index, err := os.ReadFile(p.index())
	if err != nil {
		return nil, err
	}
	unreadable := fmt.Errorf("%s is no index of version 2", p.index())
	if len(index) < start || string(index[:8]) != "\xfftOc\x00\x00\x00\x02" {
		return nil, unreadable
	}
	count := int(binary.BigEndian.Uint32(index[start-4:]))
	if count > (len(index)-start)/(sha1.Size+8) {
		return nil, unreadable
	}
	ids := index[start:]
	crcs := ids[count*sha1.Size:]
	offsets := crcs[count*4:]
	longOffsets := offsets[count*4:]
	objects := make([]packedObject, count)
	for i := range objects {
		offset := int64(binary.BigEndian.Uint32(offsets[i*4:]))
		if offset >= inLongTable {
			at := (offset - inLongTable) * 8
			if at+8 > int64(len(longOffsets)) {
				return nil, unreadable
			}
			offset = int64(binary.BigEndian.Uint64(longOffsets[at:]))
		}
		objects[i] = packedObject{hex.EncodeToString(ids[i*sha1.Size:][:sha1.Size]), binary.BigEndian.Uint32(crcs[i*4:]), offset}
	}
	return objects, nil
}

// writePack packs the objects in a list, and syncs the result. Each line has an id, and may have a path that pairs it with its other versions.
func (s *Store) writePack(ctx context.Context, list string) (pack, error) {
	var name strings.Builder
	prefix := filepath.Join(s.packFolder(), "pack")
	err := s.git.Stream(ctx, strings.NewReader(list), &name, "pack-objects", "--quiet", "--local", "--delta-base-offset", "--window-memory=256m", prefix)
	if err != nil {
		return "", err
	}
	return pack(prefix + "-" + strings.TrimSpace(name.String())), disk.SyncFolder(s.packFolder())
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
