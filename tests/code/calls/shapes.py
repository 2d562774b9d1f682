"""Long and deep code, in each language that has a link reader.

In a shape, `«text»` is repeated, with `¹` for the count so far and `²` for one more. `ⁿ` is the
number of repeats. Each shape calls `goal` once: as a function, or as a method of `Box`, which only
the right type can tell from `Decoy`'s.
"""

import re
from typing import NamedTuple


class Shapes(NamedTuple):
    file: str
    start: str  # Defines `goal`, `Box` and `Decoy`.
    function: str  # Has a `§` for statements. Its parameter `v0` is a `Box`.
    statements: dict[str, str]
    declarations: dict[str, str] = {}  # noqa: RUF012

    def names(self):
        return [*self.statements, *self.declarations]

    def code(self, name, repeats):
        shape = self.declarations.get(name) or self.function.replace("§", self.statements[name])

        def repeated(found):
            rounds = range(repeats)
            return "".join(found[1].replace("¹", str(n)).replace("²", str(n + 1)) for n in rounds)

        body = re.sub("(?s)«(.*?)»", repeated, shape).replace("ⁿ", str(repeats))
        if self.file.endswith(".py"):  # Its grammar trips on brackets that go on further left.
            body = re.sub(r"\n(?=[^ ])", "\n" + " " * 8 * (name in self.statements), body)
        return f"{self.start}\n{body}\n"


_SCRIPT = {
    "chain": "v0«\n.next()».goal()",
    "locals": "«const v² = v¹.next()\n»vⁿ.goal()",
    "reassigned": "«v0 = v0.next()\n»v0.goal()",
    "redeclared": "«var v = v0\nv.next()\n»v.goal()",
    "ladder": "«if (x === ¹) { x() } else\n»{ v0.goal() }",
    "ternaries": "const v = «x === ¹ ? v0 :\n»v0;\nv.goal()",
    "alternatives": "const v = «v0.next() ||\n»v0;\nv.goal()",
    "doubling": "const w0 = v0\n«const v² = v¹ || w¹.next(), w² = w¹ || v¹.next()\n»vⁿ.goal()",
    "parentheses": "const v = «(\n»v0«\n)»;\nv.goal()",
    "blocks": "«{\n»v0.goal()«\n}»",
    "callbacks": "«x(() => {\n»v0.goal()«\n})»",
    "arguments": "«x(\n»v0.goal()«\n)»",
    "pattern": "const «{ a:\n»b = v0.goal()«\n}» = x",
    "objects": "const o = «{ a:\n»v0«\n}»;\no«\n.a».goal()",
    "sum": "return «'a' +\n»v0.goal()",
    "promises": "x«\n.then((a) => { let b = a })».then(() => v0.goal())",
    "scopes": "«x((a¹) => { x = a¹;\n»new Box().goal()«\n})»",
    "template": "x(«`a${\n»v0.goal()«}`»)",
}
SHAPES = {
    "python": Shapes(
        "a.py",
        "class Box:\n    def next(self) -> 'Box': ...\n    def goal(self): ...\n"
        "class Decoy:\n    def goal(self): ...",
        "def run(v0: Box, x):\n    §",
        {
            "chain": "(v0«\n.next()».goal())",
            "locals": "«v² = v¹.next()\n    »vⁿ.goal()",
            "reassigned": "«v0 = v0.next()\n    »v0.goal()",
            "ladder": "if x: x()\n    «elif x == ¹: x()\n    »else: v0.goal()",
            "ternaries": "(«v0 if x == ¹ else\n»v0).goal()",
            "alternatives": "(«v0.next() or\n»v0).goal()",
            "doubling": "w0 = v0\n    «v² = v¹ or w¹.next(); w² = w¹ or v¹.next()\n    »vⁿ.goal()",
            "parentheses": "«(\n»v0«\n)».goal()",
            "lambdas": "(«lambda a¹:\n»v0.goal())",
            "pattern": "«[\n»a«\n]» = v0.goal()",
            "assignments": "«a¹ = \\\n»v0\n    a0.goal()",
            "quoted union": "v: («'Box' |\n»None) = x\n    v.goal()",
            "generics": "v: «Optional[\n»Box«\n]» = x\n    v.goal()",
        },
        {
            "aliases": "A0 = Box\n«A² = A¹\n»def run(v: Aⁿ): v.goal()",
            "bases": "class A0(Box): ...\n«class A²(A¹): ...\n»Aⁿ().goal()",
            "results": "«def f¹(): return f²()\n»def fⁿ(): return Box()\nf0().goal()",
            "cycle": "«class A¹(A²): ...\n»class Aⁿ(A0, Box): ...\nA0().goal()",
        },
    ),
    "javascript": Shapes(
        "a.js",
        "class Box { next() { return this }\ngoal() {} }\nclass Decoy { goal() {} }",
        "function run(x) {\nlet v0 = new Box();\n§\n}",
        _SCRIPT | {"markup": "return «<div>\n»{v0.goal()}«\n</div>»"},
        {
            "table": "const K = 1\nnew Box().goal()\nconst T = [«K,\n»]",
            "shadowing": "const K = 1\nnew Box().goal()\nclass A {«\nf¹(K) { return K }»}",
            "declarators": "new Box().goal()\nconst «a¹ = 1,\n»b = 1",
            "constants": "const A0 = new Box()\n«const A² = A¹\n»Aⁿ.goal()",
            "functions": "«function f¹() {\n»«}\n»new Box().goal()",
            "suites": "new Box().goal()\n«describe('a', () => {\n»«})\n»",
        },
    ),
    "typescript": Shapes(
        "a.ts",
        "class Box { next(): Box {}\ngoal() {} }\nclass Decoy { goal() {} }",
        "function run(v0: Box, x) {\n§\n}",
        _SCRIPT | {"generics": "const v: «Readonly<\n»Box«\n>» = x;\nv.goal()"},
        {
            "aliases": "type A0 = Box\n«type A² = A¹\n»function run(v: Aⁿ) { v.goal() }",
            "cycle": "«type A¹ = A²\n»type Aⁿ = A0 | Box\nfunction run(v: A0) { v.goal() }",
            "union": "type A = «'a¹' |\n»Box\nfunction run(v: A) { v.goal() }",
            "tuples": "type A0 = Box\n«type A² = [A¹, A¹]\n»function f(v: Aⁿ | Box) { v.goal() }",
            "bases": "class A0 extends Box {}\n«class A² extends A¹ {}\n»new Aⁿ().goal()",
        },
    ),
    "go": Shapes(
        "a.go",
        "package a\ntype Box struct { in *Box }\nfunc (b *Box) next() *Box { return b }\n"
        "func (b *Box) goal() {}\ntype Decoy struct {}\nfunc (d Decoy) goal() {}",
        "func run(v0 *Box, x int) {\n§\n}",
        {
            "chain": "v0«.\nnext()».goal()",
            "fields": "v0«.\nin».goal()",
            "locals": "«v² := v¹.next()\n»vⁿ.goal()",
            "ladder": "«if x == ¹ {\nprint(x)\n} else »{ v0.goal() }",
            "parentheses": "«(\n»v0«)».goal()",
            "closures": "«go func() {\n»v0.goal()«\n}()»",
            "sum": 'print(«"a" +\n»v0.goal())',
        },
        {
            "aliases": "type A0 = Box\n«type A² = A¹\n»func run(v Aⁿ) { v.goal() }",
            "bases": "type A0 struct { Box }\n«type A² struct { A¹ }\n»func f(v Aⁿ) { v.goal() }",
            "constants": "const (\nA = iota\n«A¹\n»)\nfunc run(v Box) { v.goal() }",
        },
    ),
    "rust": Shapes(
        "lib.rs",
        "struct Box;\nimpl Box { fn next(&self) -> Self {}\nfn goal(&self) {} }\n"
        "struct Decoy;\nimpl Decoy { fn goal(&self) {} }",
        "fn run(v0: Box, x: u32) {\n§\n}",
        {
            "chain": "v0«\n.next()».goal();",
            "chain in a macro": "assert!(v0«\n.next()».goal());",
            "fields in a macro": "assert!(x«\n.a?».b(), v0.goal());",
            "shadowed": "«let v0 = v0.next();\n»v0.goal();",
            "ladder": "«if x == ¹ { drop(x); } else\n»{ v0.goal(); }",
            "alternatives": "match x { «¹ |\n»0 => v0.goal() }",
            "pattern": "let «&(\n»v«\n)» = x;\nv0.goal();",
            "references": "let «&\n»v = «&\n»v0;\nv.goal();",
            "blocks": "«{\n»v0.goal();«\n}»",
            "macros": "«m!(\n»v0.goal()«\n)»;",
        },
        {
            "aliases": "type A0 = Box;\n«type A² = A¹;\n»fn run(v: Aⁿ) { v.goal() }",
            "renames": "«use A² as A¹;\n»use Box as Aⁿ;\nfn run(v: A0) { v.goal() }",
            "use lists": "use «a::{\n»b«\n}»;\nfn run(v: Box) { v.goal() }",
        },
    ),
    "java": Shapes(
        "A.java",
        "class Box { Box in; Box next() {}\nvoid goal() {} }\nclass Decoy { void goal() {} }",
        "class A { void run(Box v0, int x) {\n§\n} }",
        {
            "chain": "v0«\n.next()».goal();",
            "fields": "v0«\n.in».goal();",
            "locals": "«var v² = v¹.next();\n»vⁿ.goal();",
            "ladder": "«if (x == ¹) { x++; } else\n»{ v0.goal(); }",
            "lambdas": "«x(() -> {\n»v0.goal();«\n});»",
            "sum": 'x(«"a" +\n»v0.goal());',
        },
        {
            "bases": "class A0 extends Box {}\n«class A² extends A¹ {}\n»"
            "class B extends Aⁿ { void run() { goal(); } }",
            "overloads": "class B { «void f(T¹ t) { f(t); }\n»void run(Box v) { v.goal(); } }",
        },
    ),
    "kotlin": Shapes(
        "a.kt",
        "class Box {\nfun next(): Box {}\nfun goal() {}\n}\nclass Decoy {\nfun goal() {}\n}",
        "fun run(v0: Box, x: Int) {\n§\n}",
        {
            "chain": "v0«\n.next()».goal()",
            "locals": "«val v² = v¹.next()\n»vⁿ.goal()",
            "ladder": "«if (x == ¹) {\nprint(x)\n} else »{ v0.goal() }",
            "alternatives": "val v = «v0.next() ?:\n»v0\nv.goal()",
            "receivers": "v0.apply {\n«next().apply {\n»goal()«\n}»\n}",
        },
        {"aliases": "typealias A0 = Box\n«typealias A² = A¹\n»fun run(v: Aⁿ) { v.goal() }"},
    ),
    "c": Shapes(
        "a.c",
        "void goal(void) {}",
        "void run(int x) {\n§\n}",
        {
            "ladder": "«if (x == ¹) { x++; } else\n»{ goal(); }",
            "blocks": "«{\n»goal();«\n}»",
            "declarator": "int «*\n»p = goal();",
            "alternatives": "return «x == ¹ ||\n»goal();",
            "conditions": "#if A\n«x++;\n#elif A¹\n»goal();\n#endif",
        },
        {
            "macros": "«#define A¹ A²\n»#define Aⁿ goal\nvoid run(void) { A0(); }",
            "enumerators": "enum e {\n«A¹,\n»};\nvoid run(void) { goal(); }",
            "declarators": "int «a¹,\n»b;\nvoid run(void) { goal(); }",
        },
    ),
    "cpp": Shapes(
        "a.cc",
        "struct Box { Box* in; Box& next() {}\nvoid goal() {} };\nstruct Decoy { void goal() {} };",
        "void run(Box v0, int x) {\n§\n}",
        {
            "chain": "v0«\n.next()».goal();",
            "fields": "v0.in«\n->in»->goal();",
            "locals": "«auto v² = v¹.next();\n»vⁿ.goal();",
            "stream": "std::cout« <<\nx» << v0.goal();",
            "qualified": "«a::\n»b(v0.goal());",
        },
        {
            "aliases": "using A0 = Box;\n«using A² = A¹;\n»void run(Aⁿ v) { v.goal(); }",
            "namespaces": "«namespace {\n»void run(Box v) { v.goal(); }«\n}»",
        },
    ),
}
# Where calls are matched by name: a file, `goal`, a function, a chain, a ladder and nested calls.
_BY_NAME = {
    "csharp": ("a.cs", "class B { void goal() {} }", "class A { void F() {\n§;\n} }"),
    "php": ("a.php", "<?php function goal() {}", "function f() {\n§;\n}"),
    "ruby": ("a.rb", "def goal\nend", "def f\n§\nend"),
    "swift": ("a.swift", "func goal() {}", "func f() {\n§\n}"),
    "scala": ("a.scala", "def goal() = 1", "def f() = {\n§\n}"),
    "lua": ("a.lua", "function goal() end", "function f()\n§\nend"),
    "dart": ("a.dart", "void goal() {}", "void f() {\n§;\n}"),
    "elixir": ("a.ex", "def goal(), do: 1", "def f() do\n§\nend"),
    "zig": ("a.zig", "fn goal() void {}", "fn f() void {\n§;\n}"),
}
for language, row in _BY_NAME.items():
    dot = "->" if language == "php" else "."
    statements = {"chain": f"x()«{dot}\nnext()»{dot}goal()", "arguments": "«x(\n»goal()«\n)»"}
    if language not in ("ruby", "lua", "elixir"):
        statements["ladder"] = "«if (x == ¹) {\nx();\n} else »{ goal(); }\nx()"
    SHAPES[language] = Shapes(*row, statements)
SHAPES["bash"] = Shapes(
    "a.sh",
    "goal() { :; }",
    "f() {\n§\n}",
    {"list": "«x ¹ &&\n»goal", "ladder": "if x; then x\n«elif x ¹; then x\n»else goal; fi"},
)
