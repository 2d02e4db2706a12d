//go:build !linux

package disk

// Changes would know in which folders nothing has changed. Other systems' reports come too late to rely on, so it knows of none.
type Changes struct{}

// FollowChanges returns nil.
func FollowChanges(string) *Changes { return nil }

// Begin starts a walk.
func (*Changes) Begin(bool) {}

// Skip reports false.
func (*Changes) Skip(string) bool { return false }

// Close does nothing.
func (*Changes) Close() {}
