#!/bin/sh
# Runs the Windows unit tests and tillgreen.exe under Wine. WINE_DIR names the folder of wine64 and wineserver64, if it is not Debian's.
set -eu

wine=${WINE_DIR:-/usr/lib/wine}
if [ ! -x "$wine/wine64" ]; then
	echo "$wine/wine64 was not found: install wine64, or set WINE_DIR" >&2
	exit 1
fi
scratch=$(mktemp -d)

# Wine hands its environment on, so it gets none of ours. The overrides keep it from fetching Mono and Gecko.
cleared() {
	env -i HOME="$scratch" LANG=C.UTF-8 WINEPREFIX="$scratch/prefix" WINESERVER="$wine/wineserver64" \
		WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' "$@"
}
trap 'cleared "$wine/wineserver64" --kill || true; cleared "$wine/wineserver64" --wait; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

export CGO_ENABLED=0
GOOS=windows GOARCH=amd64 go test -c -tags wine -ldflags=-checklinkname=0 -o "$scratch" ./internal/sys/disk ./internal/sys/proc
GOOS=windows GOARCH=amd64 go build -o "$scratch/tillgreen.exe" .
go build -o "$scratch/tillgreen" .
logs=$PWD/internal/lang/digest/testdata/logs
cd "$scratch"

# A server that stays spares each program the start of Wine's services.
mkdir prefix
cleared "$wine/wineserver64" --persistent
cleared "$wine/wine64" wineboot --init

# Go takes its random numbers from a library that Wine 8 lacks. This one forwards the call.
library=prefix/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e $library ]; then
	printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > forward.def
	echo '.text; ret' | as -o empty.o
	objcopy -O pe-x86-64 empty.o empty.obj
	ld -m i386pep --shared -e 0 -o $library forward.def empty.obj
fi

status=0
for tests in ./*.test.exe; do
	cleared "$wine/wine64" "$tests" -test.v -test.timeout 5m || status=1
done

# same gives both builds a file as input, and wants one answer from them.
same() {
	input=$1
	shift
	cleared ./tillgreen "$@" < "$input" > linux.txt
	cleared "$wine/wine64" ./tillgreen.exe "$@" < "$input" > windows.txt
	if ! diff -u linux.txt windows.txt; then
		echo "FAIL: tillgreen.exe $* < $input"
		status=1
	fi
}
same /dev/null --version
count=0
for log in "$logs"/*/output.txt; do
	same "$log" digest --json
	count=$((count + 1))
done
echo "Compared --version, and the digests of $count logs, with those of the Linux build."
exit $status
