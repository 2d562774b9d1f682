"""Pairs of files that are the same code, and pairs that are not."""

import ast
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.code import syntax, verbatim

SAME = [
    ("py", "x = u'it\\'s' 'ok'", 'x = "it\'sok"'),
    ("py", "x = r'\\d', f'{a}' 'b', B'c'", 'x = ("\\\\d", f"{a}b", b"c")'),
    ("py", "x = 0XFF + 1_000 + 1.50E3", "x = 0xff + 1000 + 1500.0"),
    ("py", "for (a, b) in c: del (a, b)", "for a, b in c:\n    del a, b"),
    ("py", "with (a as b, c): f((x for x in y))", "with a as b, c:\n    f(x for x in y)"),
    ("py", "from a import (b, c,)\nclass A(): 'doc'", "from a import b, c\nclass A: pass"),
    ("py", "x: (A[b, c] | d.E | None) = 1", "x: A[b, c] | d.E | None = 1"),
    ("js", "x = {'a': 1.0, b: `c`}; new X", 'x = {a: 1, "b": "c",}\nnew X()'),
    ("js", "f((x) => a && (b && c));;", "f(x => (a && b) && c)"),
    ("jsx", "<p>a <b/> c</p>", '<p>\n  a{" "}\n  <b />{" "}\n  c\n</p>'),
    (
        "ts",
        "type T = | A | (B); interface I {a: 1, b: 2}",
        "type T = A|B; interface I {a: 1; b: 2;}",
    ),
    ("go", "package a\nfunc f() (int) { if (a) {} }", "package a\nfunc f() int {\nif a {\n}\n}"),
    (
        "go",
        'package a\nimport ("b"; "a")\nvar x = `c`',
        'package a\nimport ("a"; "b")\nvar x = "c"',
    ),
    (
        "rs",
        "fn f() { match a { | A => { b } B => { return; } } }",
        "fn f() { match a { A => b, B => return, } }",
    ),
    ("rs", "use a::{c, b}; fn f() { m!(|x| { x },); }", "use a::{b, c}; fn f() { m!(|x| x); }"),
    (
        "c",
        '#  define A(x) (x+1) // c\nchar *s = "a" "b";',
        '#define A(x) \\\n (x + 1)\nchar* s = "ab";',
    ),
    ("rb", "f 'a', :b => 1\nx.each { |y| y }", 'f("a", b: 1)\nx.each do |y|\n  y\nend'),
    ("php", "<?php f(array(TRUE), new X);", "<?php f([true], new X());"),
    ("lua", "f 'a' x = {1; 2}", 'f("a"); x = {1, 2,}'),
    ("sh", "function f { echo `a` ${b} 'c'; }", 'f() {\n  echo $(a) $b "c"\n}'),
    ("swift", 'let a = """\n  b\n  """', 'let a = """\n\tb\n\t"""'),
    ("java", 'class A { String a = """\n  b\n  """; }', 'class A { String a = """\n\tb\n\t"""; }'),
    ("cs", "#if A\nf();\n#else\n  g(1);\n#endif", "#if A\nf();\n#else\ng( 1 ); // c\n#endif"),
    ("scala", "def f = { 1 }", "def f = 1"),
    ("swift", "let a = (1 + 2);", "let a = 1 + 2"),
    ("dart", "var a = f('b' 'c', 0XF,); // d", 'var a = f("bc", 0xf);'),
    ("ex", '@doc "a"\ndef f(), do: b |> c', '@doc "b"\ndef f(),\n  do:\n    b\n    |> c()'),
    ("zig", "const a = .{1,2}; // b", "const a = .{\n    1,\n    2,\n};"),
    ("tf", 'a = {b=1, c="${ d }"} # e', 'a = {\n  b = 1\n  c = "${d}"\n}'),
    ("sql", "select a from b -- c", "SELECT a\nFROM b;"),
    ("sql", "do $$ begin f( 1 ); end $$;", "DO $$\nBEGIN\n  f(1);\nEND\n$$;"),
    ("vue", "<p :a='(b+1)'>c {{d}}</p>", '<!-- e -->\n<p :a="b + 1">\n  c {{ d }}\n</p>'),
    (
        "svelte",
        "{#if a&&b}c{/if}<style>p{top:.5em}</style>",
        "{#if a && b}\n  c\n{/if}\n<style>\np { top: 0.5em; }\n</style>",
    ),
    ("rst", "A\n=\n\nb c\nd\n", "A\n===\n\nb\nc d\n"),
    ("yaml", "a: [1, 'b', {c: d}]", '---\n"a":\n  - 1\n  - b\n  - c: "d"'),
    ("toml", "'a' = [1_000,]", "a = [1000]"),
    ("md", "A\n===\n\n* *b*\n\n|c|\n|-|\n|d|\n", "# A\n\n- _b_\n\n| c |\n| --- |\n| d |\n"),
]
DIFFERENT = [
    ("py", "x[1,]", "x[1]"),
    ("py", "x = b'a'", "x = 'a'"),
    ("py", "x = f'{a}'", "x = '{a}'"),
    ("py", "x = r'\\n'", "x = '\\n'"),
    ("py", "x = 'a  b'", "x = 'a b'"),
    ("py", "x = '# a'", "x = '# b'"),
    ("py", "x = 1.0", "x = 1"),
    ("py", "x = 100.0", "x = 10.0"),
    ("py", "f((a, b))", "f(a, b)"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "(a,) = b", "(a) = b"),
    ("py", "x: A[B[c], d]", "x: A[B[c, d]]"),
    ("js", "x = '\\d'", "x = '\\\\d'"),
    ("js", "x = [a,,]", "x = [a,]"),
    ("js", "x = /a b/", "x = /a  b/"),
    ("js", "x = a && (b || c)", "x = a && b || c"),
    ("js", "for (a;;) {}", "for (;a;) {}"),
    ("js", "function f() { return\na }", "function f() { return a }"),
    ("js", "if (a); b()", "if (a) b()"),
    ("jsx", "<p>a <b/></p>", "<p>a\n<b/></p>"),
    ("rs", "fn f() { a; }", "fn f() { a }"),
    ("rs", "fn f() { vec![0; 3] }", "fn f() { vec![0, 3] }"),
    ("rs", "fn f() { (a,) }", "fn f() { (a) }"),
    ("rs", 'fn f() { b"a" }', 'fn f() { "a" }'),
    ("c", "void f() { for (a;;); }", "void f() { for (;a;); }"),
    ("c", "int x = 'a';", 'int x = "a";'),
    ("c", "#define A(x) x\n", "#define A (x) x\n"),
    ("c", '#define A "a b"\n', '#define A "a  b"\n'),
    ("c", '#define A "http://a"\n', '#define A "http://b"\n'),
    ("go", "package a\nvar x = `\\n`", 'package a\nvar x = "\\n"'),
    ("java", 'class A { String a = "b c"; }', 'class A { String a = "b  c"; }'),
    ("cs", "#if A\nf();\n#else\ng(1);\n#endif", "#if A\nf();\n#else\ng(2);\n#endif"),
    ("rb", "'#{a}'", '"#{a}"'),
    ("rb", "'\\n'", '"\\n"'),
    ("php", "<?php '$a';", '<?php "$a";'),
    ("sh", "echo '$a'", 'echo "$a"'),
    ("sh", "a & b", "a; b"),
    ("dart", "var a = r'\\n';", "var a = '\\n';"),
    ("dart", "var a = '$b';", "var a = r'$b';"),
    ("ex", 'a = "#{b} c"', 'a = "#{b}  c"'),
    ("ex", "a = 'b'", 'a = "b"'),
    ("zig", 'const a = "b c";', 'const a = "b  c";'),
    ("tf", 'a = "b c"', 'a = "b  c"'),
    ("sql", "SELECT 'a'", "SELECT 'A'"),
    ("sql", "SELECT '-- a'", "SELECT '-- b'"),
    ("sql", "SELECT /*+ a */ 1", "SELECT /*+ b */ 1"),
    ("vue", '<p v-if="a"/>', '<p v-if="!a"/>'),
    ("vue", "<style>a .b {}</style>", "<style>a.b {}</style>"),
    ("svelte", "<pre>a b</pre>", "<pre>a  b</pre>"),
    ("rst", "::\n\n  a\n   b\n", "::\n\n  a\n  b\n"),
    ("hpp", "LIB_API int f();", "LIB_LOCAL int f();"),
    ("yaml", "a: '1'", "a: 1"),
    ("yaml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2"),
    ("yaml", "a: |\n  b\n  c", "a: |\n  b\n  d"),
    ("json", '{"a": "1"}', '{"a": 1}'),
    ("md", "```\na\n b\n```\n", "```\na\nb\n```\n"),
    ("md", "# A\n", "## A\n"),
]
# `f` is the symbol, and 111 becomes 222.
READS = [
    ("py", "K = 111\nL = K * 2\ndef f(): return L"),
    ("py", "K = 111\ndef f(K=K): return K"),
    ("py", "K = 111\ndef f(): return f'{K}'"),
    ("py", "class A:\n    K = 111\n    def f(self): return self.K"),
    ("py", "class A:\n    K = 111\ndef f(): return A.K"),
    ("js", "const K = 111; function f() { { const K = 1; } return { K }; }"),
    ("js", "const K = [111]; const f = () => [...K];"),
    ("ts", "enum E { K = 111 } function f() { return E.K; }"),
    ("go", "package a\nconst K = 111\nfunc f() int { return K }"),
    ("rs", 'const K: u8 = 111; fn f() { println!("{K}"); }'),
    ("rs", "impl A { const K: u8 = 111; fn f() -> u8 { Self::K } }"),
    ("c", "#define K 111\n#define L (K + 1)\nint f() { return L; }"),
    ("c", "enum e { K = 111 }; int f() { return K; }"),
    ("cs", "class A { const int K = 111; int f() => K; }"),
    ("kt", 'val K = 111\nfun f() = "$K"\n'),
    ("swift", "let k = 111\nfunc f() -> Int { return k }"),
    ("scala", "object A { val k = 111; def f = k }"),
    ("lua", "M.K = 111\nfunction f() return M.K end"),
    ("sh", 'K=111\nf() { echo "$K"; }'),
    ("dart", "const k = 111;\nString f() => '$k';"),
    ("ex", "defmodule A do\n  @k 111\n  def f, do: @k\nend"),
    ("zig", "const k = 111; fn f() u8 { return k; }"),
    ("tf", 'locals {\n  k = 111\n}\noutput "f" {\n  value = local.k\n}'),
    ("vue", "<script>const K = 111; function f() { return K }</script>"),
    ("toml", "[f]\na = 1\n[f.b]\nc = 111"),
    ("rb", "f = 1\nF = <<~TEXT\n  111\nTEXT\ndef f; F; end"),
]
DOES_NOT_READ = [
    ("py", "K = 111\ndef f(K): return K"),
    ("py", "K = 111\ndef f():\n    for K in a: b(K)"),
    ("py", "K = 111\ndef f(): return g(K=1), a.K, 'K'  # K"),
    ("py", "class A:\n    K = 111\nclass B:\n    K = 1\n    def f(self): return self.K"),
    ("js", "const K = 111; function f({ K }) { return { K: a.K, b: K }; }"),
    ("js", "const K = require('111'); function f() { return K; }"),
    ("js", "const g = 111, f = 1;"),
    ("go", "package a\nconst K = 111\nfunc f() int { K := 1; return K }"),
    ("c", "int K = 111; int f(char *K) { return *K + a->K; }"),
    ("c", "int g = 111, f = 1;"),
    ("java", "class A { static final int K = 111; int f(int K) { return K; } }"),
    ("php", "<?php const K = 111; function f($K) { return $K; }"),
    ("sh", "K=111\nf() { echo K; }"),
    ("dart", "const k = 111;\nint f(int k) { return g(k: 1); }"),
    ("ex", "defmodule A do\n  @k 111\n  def f(k), do: k\nend"),
]


def fingerprint(suffix, source, name=None):
    parsed = syntax.parse(f"a.{suffix}", source.encode())
    assert not parsed.has_errors
    return parsed.fingerprint(syntax.resolve(parsed.symbols, name)[0] if name else None)


def same_code(suffix, *sources):
    one, other = (syntax.parse(f"a.{suffix}", source.encode()) for source in sources)
    return one.same_code(other)


@pytest.mark.parametrize(("suffix", "one", "other"), SAME)
def test_same(suffix, one, other):
    assert fingerprint(suffix, one + "\n") == fingerprint(suffix, other + "\n")
    assert same_code(suffix, one, other)


@pytest.mark.parametrize(("suffix", "one", "other"), DIFFERENT)
def test_different(suffix, one, other):
    assert fingerprint(suffix, one + "\n") != fingerprint(suffix, other + "\n")
    assert not same_code(suffix, one, other)


def test_files_that_share_definitions_are_compared_by_the_rest():
    shared = "class A:\n    def f(self): return 1\n    def g(self): return "
    assert same_code("py", shared + "'a'", shared + '("a")')
    assert not same_code("py", shared + "'a'", shared + "'b'")
    assert not same_code("py", "def f(): a\ndef g(): b", "def g(): b\ndef f(): a")


@pytest.mark.parametrize(("suffix", "source"), READS + DOES_NOT_READ)
def test_a_constant_counts_only_where_it_is_read(suffix, source):
    before, after = (
        fingerprint(suffix, f"{s}\n", "f") for s in (source, source.replace("111", "222"))
    )
    assert (before != after) == ((suffix, source) in READS)
    old, new = (
        f"{text}\n".replace(";", ";\n").encode() for text in (source, source.replace("111", "222"))
    )
    symbols = [syntax.parse(f"a.{suffix}", text).symbols for text in (old, new)]
    if before != after:
        assert not syntax.resolve(verbatim.unchanged_symbols(old, symbols[0], new, symbols[1]), "f")


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("go", "package a\nconst (\nA = iota\n@B\n)\nfunc f() int { return B }\n"),
        ("c", "enum { A, @B };\nint f() { return B; }\n"),
    ],
)
def test_a_counted_constant_changes_with_its_place_and_its_readers_do_not(suffix, source):
    before, after = (source.replace("@", new) for new in ("", "N\n" if suffix == "go" else "N, "))
    assert fingerprint(suffix, before, "B") != fingerprint(suffix, after, "B")
    assert fingerprint(suffix, before, "f") == fingerprint(suffix, after, "f")


def expression(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return chance.choice(["a", "b", "1", "1.0", "'a'", '"a"', "'a b'", "b'a'"])
    shape = chance.choice(
        ["{} + {}", "{} * {}", "({})", "({},)", "({}, {})", "a({}, {},)", "a[{}]", "a[{},]", "[{}]"]
    )
    return shape.format(expression(chance, depth - 1), expression(chance, depth - 1))


@given(st.integers(0, 1 << 30))
def test_python_fingerprints_agree_with_its_own_parser(seed):
    chance = random.Random(seed)
    sources = [f"x = {expression(chance, 2)}\n" for _ in range(12)]
    sources += [ast.unparse(ast.parse(source)) for source in sources]
    pairs = {(ast.dump(ast.parse(source)), fingerprint("py", source)) for source in sources}
    assert len(pairs) == len({tree for tree, _ in pairs}) == len({ours for _, ours in pairs})
