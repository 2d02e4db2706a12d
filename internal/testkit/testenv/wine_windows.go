//go:build wine

package testenv

import _ "unsafe" // For go:linkname, which also needs -ldflags=-checklinkname=0.

//go:linkname deleteAsOnFAT internal/syscall/windows.TestDeleteatFallback
var deleteAsOnFAT bool

// Wine 8 lacks the call with which os.RemoveAll deletes, and refuses it with a code that Go does not take as a reason to use the older one.
func init() { deleteAsOnFAT = true }
