package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A document knows the line of each key in a TOML file.
type document struct {
	name  string
	lines map[string]int
}

func (d document) place(parts ...string) string {
	return fmt.Sprintf("%s:%d", d.name, lookUp(d.lines, parts))
}

func decode(name, text string, target any) (document, error) {
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		return document{}, syntaxError(name, text, err)
	}
	d := document{name, keyLines(text)}
	return d, assigner{func(at key) string { return d.place(at...) }}.assign(reflect.ValueOf(target).Elem(), "", values, nil)
}

// Decode reads another kind of TOML file as strictly as the settings, into a struct with json tags.
// place then says where a key was written, such as "tasks.toml:12".
func Decode(name, text string, target any) (place func(parts ...string) string, err error) {
	d, err := decode(name, text, target)
	return d.place, err
}

func (l *Loaded) readTOML(name, text string) error {
	d, err := decode(name, text, &l.Config)
	if err != nil {
		return err
	}
	for at, line := range d.lines {
		l.places[at] = fmt.Sprintf("%s:%d", name, line)
	}
	delete(l.places, "")
	if _, hasChecks := d.lines["check"]; hasChecks {
		for i := range l.Checks {
			l.Checks[i].Origin = d.place("check", strconv.Itoa(i))
		}
	}
	return nil
}

func syntaxError(name, text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: not valid TOML: %s", name, message)
	}
	row, _ := located.Position()
	lines := strings.Split(text, "\n")
	line := strings.TrimSpace(lines[min(max(row, 1), len(lines))-1])
	if strings.ContainsAny(line, "“”‘’＝，\u00a0\u3000") {
		message += "; it has typographic quotes, signs or spaces, so retype them as plain ones"
	}
	return fmt.Errorf("%s:%d: not valid TOML in `%.80s`: %s", name, row, line, message)
}

func (k key) id() string { return strings.Join(k, "\x00") }

// lookUp returns what is known of a key, or else of the nearest table or list that holds it.
func lookUp[T any](known map[string]T, at key) T {
	for ; len(at) > 0; at = at[:len(at)-1] {
		if found, ok := known[at.id()]; ok {
			return found
		}
	}
	return known[""]
}

// keyLines finds the line on which each key of a valid document first stands.
func keyLines(text string) map[string]int {
	lines := map[string]int{"": 1}
	line, counted := 1, 0
	note := func(at key, node *unstable.Node) key {
		for parts := node.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			lines[at.id()] = cmp.Or(lines[at.id()], line)
			at = at.child(string(parts.Node().Data))
			lines[at.id()] = cmp.Or(lines[at.id()], line)
		}
		return at
	}
	var visit func(at key, value *unstable.Node)
	visit = func(at key, value *unstable.Node) {
		position := 0
		for children := value.Children(); children.Next(); position++ {
			if child := children.Node(); child.Kind == unstable.KeyValue {
				visit(note(at, child), child.Value())
			} else {
				visit(at.child(strconv.Itoa(position)), child)
			}
		}
	}

	var parser unstable.Parser
	var table key
	repeats := map[string]int{}
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			visit(note(table, node), node.Value())
		} else if slices.Contains([]unstable.Kind{unstable.Table, unstable.ArrayTable}, node.Kind) {
			table = note(nil, node)
		}
		if node.Kind == unstable.ArrayTable {
			repeats[table.id()]++
			table = table.child(strconv.Itoa(repeats[table.id()] - 1))
			lines[table.id()] = line
		}
	}
	return lines
}
