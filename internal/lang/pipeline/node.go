package pipeline

import (
	"cmp"
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"
)

// A node is a YAML value. Unlike a decoded one, it keeps the order of its keys, its tag, and a number such as 3.10 as written.
// The zero node is a missing value.
type node struct{ yaml *yaml.Node }

// parse reads the first document of a file.
func parse(source string) (node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil || len(document.Content) == 0 {
		return node{}, err
	}
	if size(document.Content[0], map[*yaml.Node]int{}) > maxValues {
		return node{}, errAliases
	}
	return nodeOf(document.Content[0]), nil
}

const maxValues = 500_000

var errAliases = errors.New("its aliases refer to themselves, or expand to more than 500,000 values")

// size counts the values with aliases written out. A value that holds itself counts as too many.
func size(n *yaml.Node, known map[*yaml.Node]int) int {
	if n.Alias != nil {
		n = n.Alias
	}
	if count, seen := known[n]; seen {
		return count
	}
	known[n] = maxValues + 1
	count := 1
	for _, child := range n.Content {
		count = min(count+size(child, known), maxValues+1)
	}
	known[n] = count
	return count
}

func nodeOf(n *yaml.Node) node {
	if n.Alias != nil {
		return node{n.Alias}
	}
	return node{n}
}

func (n node) exists() bool { return n.yaml != nil }

func (n node) is(kind yaml.Kind) bool { return n.exists() && n.yaml.Kind == kind }

type entry struct {
	key   string
	value node
}

// entries lists a mapping. Those that "<<" merges in come last, so that the first of a key is the one that counts.
func (n node) entries() []entry {
	if !n.is(yaml.MappingNode) {
		return nil
	}
	var own, merged []entry
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		if pair[0].Value != "<<" {
			own = append(own, entry{pair[0].Value, nodeOf(pair[1])})
			continue
		}
		for _, other := range nodeOf(pair[1]).items() {
			merged = append(merged, other.entries()...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(own, merged...), func(e entry) bool {
		again := seen[e.key]
		seen[e.key] = true
		return again
	})
}

// at follows keys through nested mappings.
func (n node) at(keys ...string) node {
	for _, key := range keys {
		entries := n.entries()
		i := slices.IndexFunc(entries, func(e entry) bool { return e.key == key })
		if i < 0 {
			return node{}
		}
		n = entries[i].value
	}
	return n
}

// items takes a single value for a list of one.
func (n node) items() []node {
	if !n.is(yaml.SequenceNode) {
		if !n.exists() || n.yaml.Tag == "!!null" {
			return nil
		}
		return []node{n}
	}
	items := make([]node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = nodeOf(item)
	}
	return items
}

// text returns a scalar, and "" for anything else.
func (n node) text() string {
	if !n.is(yaml.ScalarNode) || n.yaml.Tag == "!!null" {
		return ""
	}
	return n.yaml.Value
}

// texts lists the scalars of a list and of the lists within it, or the keys of a mapping.
func (n node) texts() []string {
	var texts []string
	for _, e := range n.entries() {
		texts = append(texts, e.key)
	}
	for _, item := range n.items() {
		if item.is(yaml.SequenceNode) {
			texts = append(texts, item.texts()...)
		} else if item.text() != "" {
			texts = append(texts, item.text())
		}
	}
	return texts
}

func (n node) variables() []Variable {
	var variables []Variable
	for _, e := range n.entries() {
		variables = append(variables, Variable{e.key, cmp.Or(e.value.text(), e.value.at("value").text())})
	}
	return variables
}
