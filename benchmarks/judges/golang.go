// What go/types takes each call in the files on stdin to mean. See `benchmarks.callers`.
package main

import (
	"bufio"
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

type importing func(string) (*types.Package, error)

func (work importing) Import(path string) (*types.Package, error) { return work(path) }

func main() {
	set, out := token.NewFileSet(), json.NewEncoder(os.Stdout)
	root, _ := os.Getwd()
	manifest, _ := os.ReadFile("go.mod")
	module := string(regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(manifest)[1])
	packages := map[string][]*ast.File{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		path := filepath.Join(root, lines.Text())
		// Files for another system are not judged.
		if built, _ := build.Default.MatchFile(filepath.Split(path)); built {
			if file, err := parser.ParseFile(set, path, nil, 0); err == nil {
				key := filepath.ToSlash(filepath.Join(module, filepath.Dir(lines.Text())))
				if strings.HasSuffix(file.Name.Name, "_test") {
					key += "_test"
				}
				packages[key] = append(packages[key], file)
			}
		}
	}
	// A module that is not downloaded is an error, which leaves only its own values unknown.
	config, others := types.Config{Error: func(error) {}}, importer.ForCompiler(set, "source", nil)
	info, checked := types.Info{Uses: map[*ast.Ident]types.Object{}}, map[string]*types.Package{}
	config.Importer = importing(func(path string) (*types.Package, error) {
		if packages[path] == nil {
			return others.Import(path)
		}
		if checked[path] == nil {
			checked[path], _ = config.Check(path, set, packages[path], &info)
		}
		return checked[path], nil
	})
	for path, files := range packages {
		config.Importer.Import(path)
		for _, file := range files {
			ast.Inspect(file, func(node ast.Node) bool {
				if call, ok := node.(*ast.CallExpr); ok {
					if name := called(call.Fun); name != nil {
						meant := [][]any{}
						if object := info.Uses[name]; object != nil {
							at := set.Position(object.Pos())
							meant = append(meant, []any{at.Filename, at.Line, object.Name()})
						}
						at := set.Position(name.Pos())
						path, _ := filepath.Rel(root, at.Filename)
						out.Encode([]any{filepath.ToSlash(path), at.Line, name.Name, meant})
					}
				}
				return true
			})
		}
	}
}

func called(callee ast.Expr) *ast.Ident {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.Ident:
		return callee
	case *ast.SelectorExpr:
		return callee.Sel
	case *ast.IndexExpr:
		return called(callee.X)
	}
	return nil
}
