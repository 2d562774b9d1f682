// What the TypeScript compiler takes each call in the files on stdin to mean.
// See `benchmarks.callers`.
const fs = require('node:fs')
const path = require('node:path')
const ts = require('typescript')

const projects = new Map()
for (const file of fs.readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
  const config = ts.findConfigFile(path.dirname(path.resolve(file)), ts.sys.fileExists) ?? ''
  projects.set(config, [...(projects.get(config) ?? []), file])
}

const lineOf = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1

function place(declaration) {
  const name = ts.getNameOfDeclaration(declaration)
  return [path.resolve(declaration.getSourceFile().fileName), lineOf(name ?? declaration), name?.text ?? '']
}

for (const [config, files] of projects) {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} }
  const own = config ? ts.getParsedCommandLineOfConfigFile(config, {}, host)?.options : {}
  const program = ts.createProgram(files.map((file) => path.resolve(file)), {
    target: ts.ScriptTarget.ESNext,
    ...own,
    allowJs: true,
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  })
  const checker = program.getTypeChecker()
  for (const file of files) {
    const visit = (node) => {
      ts.forEachChild(node, visit)
      if (!ts.isCallLikeExpression(node)) return
      let callee = node.expression ?? node.tag ?? node.tagName
      while (callee && (ts.isNonNullExpression(callee) || ts.isParenthesizedExpression(callee)))
        callee = callee.expression
      const name = callee && (ts.isPropertyAccessExpression(callee) ? callee.name : callee)
      if (!name || !ts.isMemberName(name)) return
      let symbol = checker.getSymbolAtLocation(name)
      if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol)
      // The signature follows a function through variables. Without one, its type is unknown.
      const signature = checker.getResolvedSignature(node)?.declaration
      const meant = signature?.getSourceFile() ? [signature, ...(symbol?.declarations ?? [])] : []
      console.log(JSON.stringify([file, lineOf(name), name.text, meant.map(place)]))
    }
    const source = program.getSourceFile(path.resolve(file))
    if (source) visit(source)
  }
}
