//go:build !linux && !darwin

package disk

func identity(string) string { return "" }
