"""Which code a pattern matches, and which checks are refused."""

import pytest

from greplica_git import GreplicaError
from greplica_git.enforcement import code_patterns
from greplica_git.enforcement.code_patterns import PatternFault, PatternSearcher
from greplica_git.enforcement.definition import LANGUAGES, validated

# A file's name, a pattern, and code whose second line alone has it.
FOUND = {
    "bash": [("a.sh", "eval $$$", "# eval x\neval \"$x\"\necho 'eval x'")],
    "c": [
        ("a.c", "malloc($N)", "/* malloc(1) */\nint f() { return g(malloc(n * 2)); }"),
        ("a.h", "goto $L", "void f() {\n goto end;\n}"),
        ("a.c", "#include <assert.h>", "#include <stdio.h>\n#include <assert.h>\n"),
    ],
    "cpp": [
        ("a.cc", "using namespace $N", "int a;\nusing namespace std;"),
        ("a.cc", "std::endl", 'auto s = "std::endl";\nvoid f() { std::cout << std::endl; }'),
    ],
    "csharp": [("a.cs", "Thread.Sleep($$$)", "class A {\nvoid F() { Thread.Sleep(1); } }")],
    "dart": [("a.dart", "print($$$)", "void f() {\n  print(1);\n}")],
    "elixir": [("a.ex", "IO.inspect($$$)", "def f do\n  IO.inspect(1)\nend")],
    "go": [
        ("a.go", "fmt.Println($$$)", 'package a\nfunc f() { fmt.Println("a", 1) }'),
        ("a.go", "os.Exit($N)", "package a\nfunc f() { os.Exit(1) }"),
        ("a.go", "_ = $F($$$)", "package a; func f() { _, err = g()\n_ = g(1, 2) }"),
        ("a.go", "return nil", "package a; func f() { return nil, err }\nfunc g() { return nil }"),
        ("a.go", "$$$, _ = $F()", "package a; func f() { _, err = g()\na, _ = g() }"),
        ("a.go", "interface{}", "package a\nfunc f(v interface{}) {}"),
        ("a.go", 'import "io/ioutil"', 'package a; import (\n"io/ioutil"\n)\nvar s = "io/ioutil"'),
        ("a.go", "func init() { $$$ }", "package a\nfunc init() { a(); b() }"),
    ],
    "hcl": [("a.tf", "file($$$)", 'a = 1\nb = file("x")\n')],
    "java": [
        ("A.java", "System.out.println($$$)", "class A {\nvoid f() { System.out.println(1); } }"),
        (
            "A.java",
            "catch (Throwable $E) { $$$ }",
            "class A { void f() { try {}\ncatch (Throwable t) { g(); } } }",
        ),
        ("A.java", "import java.util.Date", "import java.util.List;\nimport java.util.Date;"),
        ("A.java", "@Ignore", "class A {\n@Ignore void f() {} }"),
    ],
    "javascript": [
        ("a.jsx", "console.log($$$)", "`console.log(1)`;\n`${console.log(<a />)}`"),
        ("a.js", "var $A = $B", "let a = 1;\nvar b = 2;"),
        ("a.js", "$A == $B", "a === b;\na == b;"),
    ],
    "json": [("a.json", '"lodash": "$V"', '{"a": "lodash",\n"lodash": "4"}')],
    "kotlin": [("a.kt", "println($$$)", "fun f() {\n  println(1)\n}")],
    "lua": [("a.lua", "print($$$)", "-- print(1)\nprint(2)")],
    "php": [("a.php", "var_dump($$$)", "<?php\nvar_dump($a);")],
    "python": [
        ("a.py", "float($X)", "'float(a)'  # float(é)\nf'{float(a,)}'\nx.float(a)"),
        ("a.py", "except: $$$", "try: a()\nexcept:\n    b()\n    c()\ntry: a()\nexcept E: b()"),
        ("a.py", "from $M import *", "from a import b\nfrom a.c import *"),
        ("a.py", "@pytest.mark.skip", "a = 1\n@pytest.mark.skip\ndef f(): pass"),
        ("a.py", "$F($$$, shell=True, $$$)", "run(a)\nrun(a, b, shell=True)"),
        ("a.py", "import requests", "import requests_x\nimport os, requests.auth as r"),
        ("a.py", "from a import b", "from b import a\nfrom a import (c, b as d)\nfrom a import bc"),
        ("a.py", "Optional[$T]", "a: List[int]\ndef f(a: Optional[int]): pass"),
        ("tool", "print($$$)", "#!/usr/bin/env python\nprint()"),
    ],
    "ruby": [
        ("a.rb", "binding.pry", "# binding.pry\nbinding.pry"),
        ("a.rb", "A.find($$$)", "A.all\nA.find :b, 1"),
    ],
    "rust": [
        ("a.rs", "$X.unwrap()", 'fn f() { // é\n assert_eq!(a.unwrap(), 1);\n g("a.unwrap()"); }'),
        ("a.rs", "HashMap", "fn f<T>(v: T) {}\nfn g(a: HashMap<A, B>) {}"),
        ("a.rs", "$X.expect($M)", 'fn f() { a\n .expect("b"); }'),
        ("a.rs", "dbg!($$$)", 'fn f() {\n println!("{}", dbg!(a)); }'),
        ("a.rs", "unsafe { $$$ }", "fn f() {\n let a = unsafe { g() }; }"),
        ("a.rs", "#[allow($$$)]", "#[derive(A)]\n#[allow(dead_code)]\nstruct S;"),
    ],
    "scala": [("a.scala", "println($$$)", "object A {\n  println(1)\n}")],
    "swift": [("a.swift", "print($$$)", "func f() {\n  print(1)\n}")],
    "tsx": [("a.tsx", "<img $$$ />", "let a = <b />;\nlet c = <img src='a' />;")],
    "typescript": [
        ("a.tsx", "$X as any", "let a = <b />;\nf(a as any);"),
        ("a.ts", "any", "let many = 'any';\nfunction f(a: any) {}"),
        ("a.ts", "import $$$ from 'lodash'", 'import a from "b";\nimport { c } from "lodash";'),
    ],
    "yaml": [("a.yml", "privileged: true", "a:\n  privileged: true\n  b: true\n")],
    "zig": [("a.zig", "std.debug.print($$$)", 'fn f() void {\n std.debug.print("", .{}); }')],
}


def test_patterns_find_code_in_every_language():
    assert set(FOUND) == set(LANGUAGES)
    with PatternSearcher() as searcher:
        lines = {
            (language, pattern): [
                at.line for at in searcher.find(pattern, language, path, code.encode())
            ]
            for language, cases in FOUND.items()
            for path, pattern, code in cases
        }
        assert searcher.find("float($X)", "python", "a.rb", b"float(a)") == []
    assert {case: found for case, found in lines.items() if found != [1]} == {}


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"forbid": ["float($X"], "language": "python"}, "does not parse in python"),
        ({"forbid": ["f(); g()"], "language": "js"}, "is not one expression"),
        ({"forbid": ["$$$"], "language": "go"}, "matches any code"),
        ({"forbid": ["f()"], "language": "cobol"}, "cannot be in 'cobol'"),
        ({"forbid": ["f()"]}, "needs its language"),
        ({"forbid": ["f(" * 300], "language": "c"}, "1 to 500 characters"),
        ({"forbid_command": ["a && b"]}, "not one plain command"),
        ({"forbid_command": ["git 'commit"]}, "not one plain command"),
        ({"forbid_command": ["--force"]}, "not one plain command"),
        ({"forbid_command": [f"login ghp_{'a1B2' * 9}"]}, "a secret"),
        ({"scope": ["src/"]}, "limits only"),
        ({"also": ["*a*a*a*a*a*a*b"]}, "wildcards"),
        ({"also": ["../NEWS"]}, "is no glob"),
        ({"run": ["make"]}, "has no 'run'"),
    ],
)
def test_a_faulty_check_is_refused_with_the_cause(check, cause):
    with pytest.raises(GreplicaError, match=cause):
        validated(check)


def test_a_search_that_takes_too_long_is_ended_and_the_next_goes_on(monkeypatch):
    with PatternSearcher() as searcher:
        with (
            monkeypatch.context() as patch,
            pytest.raises(PatternFault, match="could not be searched for"),
        ):
            patch.setattr(code_patterns, "MAX_SEARCH_SECONDS", 0.001)
            searcher.search("$A + $A", "python", "+".join("a" * 50_000))
        assert len(searcher.search("f($X)", "python", "f(1)")) == 1
