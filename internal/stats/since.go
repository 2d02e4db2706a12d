package stats

import (
	"fmt"
	"strconv"
	"time"
)

// ParseSince reads an age, such as 12h, 30d or 4w, or a date in now's zone.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if date, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return date, nil
	}
	last := max(len(text)-1, 0)
	count, err := strconv.ParseUint(text[:last], 10, 16)
	switch unit := text[last:]; {
	case err == nil && unit == "h":
		return now.Add(-time.Duration(count) * time.Hour), nil
	case err == nil && unit == "d":
		return now.AddDate(0, 0, -int(count)), nil
	case err == nil && unit == "w":
		return now.AddDate(0, 0, -7*int(count)), nil
	default:
		return time.Time{}, fmt.Errorf("--since %q is neither an age nor a date; write it like 12h, 30d, 4w or 2026-01-31", text)
	}
}
