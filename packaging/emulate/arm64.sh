#!/bin/sh
# Runs a command for which arm64 programs start under qemu-user. QEMU names the emulator, if it is not on the PATH.
set -eu

qemu=$(command -v "${QEMU:-qemu-aarch64-static}") || {
	echo "qemu-aarch64-static was not found: install qemu-user-static, or set QEMU" >&2
	exit 1
}
# The head of an ELF program for arm64.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'

# tillgreen starts itself, so the kernel must know the emulator. Since Linux 6.7 a user namespace can have handlers of its own.
exec unshare -Urm sh -euc '
	mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
	printf %s "$0" > /proc/sys/fs/binfmt_misc/register
	exec "$@"
' ":arm64:M::$magic:$mask:$qemu:PF" "$@"
