package source

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"slices"
	"strings"
)

var goZeroes = setOf(`nil 0 false ""`)

// goZeroReturns makes each return statement give zero values, by the statement's offset. That takes the function's types.
func goZeroReturns(content []byte) map[int]Mutation {
	files := gotoken.NewFileSet()
	found := map[int]Mutation{}
	parsed, err := parser.ParseFile(files, "", content, parser.SkipObjectResolution)
	if err != nil {
		return found
	}
	offset := files.File(parsed.Pos()).Offset
	text := func(node ast.Node) string { return string(content[offset(node.Pos()):offset(node.End())]) }
	ast.PreorderStack(parsed, nil, func(node ast.Node, around []ast.Node) bool {
		statement, ok := node.(*ast.ReturnStmt)
		if !ok || statement.End()-statement.Pos() > 4*longestStatement || !slices.ContainsFunc(statement.Results, func(e ast.Expr) bool { return !goZeroes[text(e)] }) {
			return true
		}
		var zeroes []string
		for _, result := range goResults(around) {
			zeroes = append(zeroes, slices.Repeat([]string{"*new(" + text(result.Type) + ")"}, max(len(result.Names), 1))...)
		}
		// The statement stays, so that its variables and imports are still used.
		at := offset(statement.Pos())
		found[at] = Mutation{
			What: inTicks(text(statement)) + " changed to return zero values", Force: ofOutcome, WrongValue: true,
			start: at, end: at, text: "if true { return " + strings.Join(zeroes, ", ") + " }; ",
		}
		return true
	})
	return found
}

// goResults returns the results of the innermost function among some nodes.
func goResults(around []ast.Node) (results []*ast.Field) {
	for _, node := range around {
		var function *ast.FuncType
		switch node := node.(type) {
		case *ast.FuncDecl:
			function = node.Type
		case *ast.FuncLit:
			function = node.Type
		}
		if function != nil && function.Results != nil {
			results = function.Results.List
		}
	}
	return results
}
