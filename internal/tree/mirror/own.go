package mirror

import (
	"os"
	"path"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// own is something that the copy has, and the original has not or has otherwise.
type own struct {
	kind Kind
	drop func() error
}

// leftover deals with what only the copy has.
func (u *update) leftover(p pair) error {
	if p.copy == nil {
		return nil
	}
	remove := func() error { return disk.RemoveAll(u.to(p.path)) }
	if p.kind == Visible {
		u.locked(func() { u.sourceGone = u.sourceGone || isFolder(p.copy) || u.Rules.Source(p.path) })
		return remove()
	}
	kind := p.kind
	if isFolder(p.copy) {
		found, err := list(u.to(p.path))
		if err != nil {
			return err
		}
		kind = u.Rules.Kind(p.path, found.names, kind)
	}
	// The original has had it and has not any longer, or it lies in a folder that mirrors the original's.
	if u.last.At == 0 || u.last.had(p.path) || !p.top && kind != Build && kind != Cache && !u.SameRun {
		return remove()
	}
	if !u.SameRun {
		spoiled, err := u.sweep(p.path, *p.copy, kind)
		if err != nil {
			return err
		}
		if spoiled {
			return remove()
		}
	}
	u.locked(func() { u.own = append(u.own, own{kind, remove}) })
	return nil
}

// sweep removes what agents wrote in builds and caches, whose tools make it again. It reports whether they wrote anything else, which spoils the whole.
func (u *update) sweep(at string, info disk.Info, kind Kind) (spoiled bool, err error) {
	if !info.Mode.IsDir() || len(u.turns) == 0 {
		return u.turns.wrote(info), nil
	}
	found, err := list(u.to(at))
	if err != nil {
		return false, err
	}
	kind = u.Rules.Kind(at, found.names, kind)
	mends := kind == Build || kind == Cache
	left := len(found.names)
	cached := false
	for i, name := range found.names {
		inner := path.Join(at, name)
		isCache := found.infos[i].Mode.IsDir() && u.Rules.Kind(inner, nil, kind) == Cache
		cached = cached || isCache
		spoiled, err := u.sweep(inner, found.infos[i], kind)
		switch {
		case err != nil || spoiled && !mends && !isCache:
			return spoiled, err
		case spoiled:
			left--
			if err := os.RemoveAll(u.to(inner)); err != nil {
				return false, err
			}
		}
	}
	// A folder's own time tells of a deletion, unless a cache was made in it.
	return u.turns.wrote(info) && (left == 0 || !mends && !cached), nil
}

// dropOutdated drops what the checks have built, where the times of files cannot tell a tool that it is outdated.
func (u *update) dropOutdated() error {
	for _, kept := range u.own {
		stale := kept.kind == Ignored && u.sourceGone || (kept.kind == Ignored || kept.kind == Build) && u.inputReplaced
		if !stale || u.SameRun {
			continue
		}
		if err := kept.drop(); err != nil {
			return err
		}
	}
	return nil
}
