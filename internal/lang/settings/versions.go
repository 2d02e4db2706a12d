package settings

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Downgrades finds the dependencies that go back a major version, or below 1.0 a minor one.
func Downgrades(file string, before, after []byte) []Finding {
	if before == nil || after == nil || !IsManifest(file) {
		return nil
	}
	if max(len(before), len(after)) > maxListSize {
		return tooLarge(file)
	}
	was := newestAllowed(dependenciesOf(file, before))
	now := newestAllowed(dependenciesOf(file, after))
	var remarks []remark
	for _, name := range slices.Sorted(maps.Keys(now)) {
		old, existed := was[name]
		current := now[name]
		if existed && current.isBehind(old.allowed) {
			what := fmt.Sprintf("takes %s back from %s to %s", name, cmp.Or(old.specifier, "any version"), current.specifier)
			remarks = append(remarks, remark{what, []string{name, current.specifier, old.specifier}})
		}
	}
	return report(file, before, after, remarks)
}

// A series is the releases that are meant to be compatible: those of one major version, or below 1.0 of one minor version.
type series struct{ major, minor int }

func (s series) compare(other series) int {
	return cmp.Or(cmp.Compare(s.major, other.major), cmp.Compare(s.minor, other.minor))
}

// allowed is what a specifier says of the newest release that it takes.
type allowed struct {
	// newest is that release's series. With no upper bound, it is the least that it can be.
	newest series
	lowest series
	// capped is set if there is an upper bound, and onlyCapped if there is no other.
	capped, onlyCapped bool
	// anything is set for a specifier that takes every release.
	anything bool
}

// isBehind is false for a lower bound that sinks, since an installer still takes the newest release.
func (a allowed) isBehind(old allowed) bool {
	if old.newest.minor == math.MaxInt {
		// "Below 1.0" names no series, so only its lower bound is known to have been reached.
		old.newest = old.lowest
	}
	return a.capped && a.newest.compare(old.newest) < 0 || a.onlyCapped && old.anything
}

type choice struct {
	dependency
	allowed
}

// newestAllowed picks, of the places that name a dependency, an override or else the one that goes furthest.
func newestAllowed(dependencies []dependency) map[string]choice {
	chosen := map[string]choice{}
	for _, d := range dependencies {
		next := choice{d, parseSpecifier(d.specifier)}
		last, seen := chosen[d.name]
		if !seen || next.forced && next.capped || !last.forced && (last.anything || next.newest.compare(last.newest) > 0) {
			chosen[d.name] = next
		}
	}
	return chosen
}

var (
	bound          = lazy.Compile(`(<=|>=|!=|~=|[<>]|)\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+))?[\w.*+-]*`)
	versionInPlace = lazy.Compile(`(?:[-@#/]|semver:)[v^~]?(\d+\.\d+[\d.]*)`)
	mavenRange     = lazy.Compile(`^[\[(]([^,]*),([^,]*)([\])])$`)
)

func parseSpecifier(specifier string) allowed {
	if specifier == "" || oneOf(specifier, "* latest") {
		return allowed{anything: true}
	}
	best := allowed{}
	for i, alternative := range strings.Split(asBounds(specifier), "|") {
		if next := parseBounds(alternative); i == 0 || next.newest.compare(best.newest) > 0 {
			best = next
		}
	}
	return best
}

// asBounds rewrites Maven's ranges, aliases, archives and addresses as plain bounds.
func asBounds(specifier string) string {
	if match := mavenRange.FindStringSubmatch(specifier); match != nil && !strings.ContainsAny(specifier, "<>=") {
		if match[3] == "]" {
			return ">=" + match[1] + " <=" + match[2]
		}
		return ">=" + match[1] + " <" + match[2]
	}
	if strings.HasPrefix(specifier, "npm:") {
		_, version, _ := strings.Cut(path.Base(specifier), "@")
		return version
	}
	if strings.ContainsAny(specifier, ":/") {
		if match := versionInPlace.FindStringSubmatch("/" + path.Base(specifier)); match != nil {
			return match[1]
		}
		return ""
	}
	if from, to, isRange := strings.Cut(specifier, " - "); isRange {
		return ">=" + from + " <=" + to
	}
	return specifier
}

func parseBounds(bounds string) allowed {
	var lowest series
	var highest []series
	hasLowest := false
	for _, match := range bound.FindAllStringSubmatch(bounds, -1) {
		major, _ := strconv.Atoi(match[2])
		minor, _ := strconv.Atoi(match[3])
		patch, _ := strconv.Atoi(match[4])
		named := series{major: major}
		if major == 0 {
			named.minor = minor
		}
		operator := match[1]
		switch {
		case operator == "!=":
		// ~=0.3 takes every later 0.x, and so does 0.x itself.
		case operator == ">" || operator == ">=", major == 0 && (operator == "~=" && match[4] == "" || match[3] == ""):
			lowest = named
			hasLowest = true
		case operator == "<" && patch == 0 && major == 0:
			highest = append(highest, series{0, minor - 1})
		case operator == "<" && patch == 0 && minor == 0 && major == 1:
			highest = append(highest, series{0, math.MaxInt})
		case operator == "<" && patch == 0 && minor == 0:
			highest = append(highest, series{major - 1, 0})
		default:
			highest = append(highest, named)
			hasLowest = hasLowest || !strings.HasPrefix(operator, "<")
		}
	}
	if len(highest) == 0 {
		return allowed{newest: lowest}
	}
	return allowed{newest: slices.MinFunc(highest, series.compare), lowest: lowest, capped: true, onlyCapped: !hasLowest}
}
