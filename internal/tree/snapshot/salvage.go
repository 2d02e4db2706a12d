package snapshot

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/git"
)

// damagedSuffix ends the name of a pack that git must no longer see. Prune deletes it.
const damagedSuffix = ".damaged"

// mendObjects deletes the damaged files that hold nothing of their own, and saves what can be read of damaged packs.
func (s *Store) mendObjects(ctx context.Context) error {
	damaged := s.damagedObjectFiles()
	for _, file := range damaged {
		if !strings.HasSuffix(file, ".pack") {
			if err := os.RemoveAll(file); err != nil {
				return err
			}
		}
	}
	for _, p := range s.packs() {
		var err error
		if slices.Contains(damaged, p.data()) {
			err = s.salvage(ctx, p)
		} else if slices.Contains(damaged, p.index()) {
			_, err = s.git.Output(ctx, "index-pack", p.data())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// salvage stores a damaged pack's whole objects anew.
func (s *Store) salvage(ctx context.Context, p pack) error {
	// The pack has to be out of git's sight meanwhile, and an interrupt must not leave it there.
	ctx = context.WithoutCancel(ctx)
	aside := p.data() + damagedSuffix
	objects, _ := p.objects() // The index may be lost too.
	if err := os.Rename(p.data(), aside); err != nil {
		return err
	}
	if err := p.remove(); err != nil {
		return err
	}
	file, err := os.Open(aside)
	if err != nil {
		return err
	}
	defer file.Close()
	if objects == nil {
		err = s.git.Stream(ctx, file, nil, "unpack-objects", "-q", "-r")
		if git.ExitCode(err) != 0 {
			return nil // It has stored all that comes before the damage.
		}
		return err
	}
	if err := s.storeEntries(ctx, file, wholeEntries(file, objects)); err != nil {
		return errors.Join(err, os.Rename(aside, p.data()))
	}
	return nil
}

// The kinds of entry that hold a delta, against the entry at some distance or against the object with some id.
const (
	offsetDelta = 6
	idDelta     = 7
)

// A packEntry is an object for a new pack: its header, and where its compressed content lies in the old one.
type packEntry struct {
	header     []byte
	start, end int64
}

// wholeEntries returns the entries that match their checksums, but for deltas whose base is lost.
func wholeEntries(file *os.File, objects []packedObject) []packEntry {
	slices.SortFunc(objects, func(a, b packedObject) int { return cmp.Compare(a.offset, b.offset) })
	var entries []packEntry
	idAt := map[int64]string{}
	kept := map[string]bool{}
	for i, object := range objects {
		limit := sizeOf(file.Name())
		if i+1 < len(objects) {
			limit = objects[i+1].offset
		}
		raw, whole := readEntry(file, object, limit, i+1 == len(objects))
		if !whole {
			continue
		}
		header, base, length := entryHeader(raw, func(distance int64) string { return idAt[object.offset-distance] })
		if header[0]>>4&7 == idDelta && !kept[base] {
			continue
		}
		idAt[object.offset] = object.id
		kept[object.id] = true
		entries = append(entries, packEntry{header, object.offset + int64(length), object.offset + int64(len(raw))})
	}
	return entries
}

// readEntry reads an entry that ends at limit. The last one is followed by what is left of the pack's own checksum.
func readEntry(file *os.File, object packedObject, limit int64, last bool) (raw []byte, whole bool) {
	raw, _ = io.ReadAll(io.NewSectionReader(file, object.offset, max(limit-object.offset, 0))) // A short read fails the checksum.
	shortest := len(raw)
	if last {
		shortest -= sha1.Size
	}
	for length := max(shortest, 1); length <= len(raw); length++ {
		if crc32.ChecksumIEEE(raw[:length]) == object.crc {
			return raw[:length], true
		}
	}
	return nil, false
}

// entryHeader returns a header that holds in any pack, since it names a delta's base by its id. length is that of the old header.
func entryHeader(raw []byte, idBefore func(distance int64) string) (header []byte, base string, length int) {
	const more = 0x80
	length = 1
	for raw[length-1]&more != 0 {
		length++
	}
	header = slices.Clone(raw[:length])
	switch raw[0] >> 4 & 7 {
	case idDelta:
		base = hex.EncodeToString(raw[length:][:sha1.Size])
		length += sha1.Size
	case offsetDelta:
		distance := int64(raw[length] &^ more)
		for length++; raw[length-1]&more != 0; length++ {
			distance = (distance+1)<<7 | int64(raw[length]&^more)
		}
		base = idBefore(distance)
		header[0] |= idDelta << 4
	}
	header, _ = hex.AppendDecode(header, []byte(base))
	return header, base, length
}

// storeEntries hands git a pack of these entries.
func (s *Store) storeEntries(ctx context.Context, file *os.File, entries []packEntry) error {
	if len(entries) == 0 {
		return nil
	}
	pipe, err := s.git.Start(ctx, "index-pack", "--stdin")
	if err != nil {
		return err
	}
	// Git notices a failed write or read by the checksum, so its error stands for all.
	buffered := bufio.NewWriter(pipe)
	hash := sha1.New()
	out := io.MultiWriter(hash, buffered)
	_, _ = out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries))))
	for _, entry := range entries {
		_, _ = out.Write(entry.header)
		_, _ = io.Copy(out, io.NewSectionReader(file, entry.start, entry.end-entry.start))
	}
	_, _ = buffered.Write(hash.Sum(nil))
	_ = buffered.Flush()
	return pipe.Close()
}
