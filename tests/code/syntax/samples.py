"""A small file in each language, with the symbols that it defines."""

SAMPLES = {
    "a.py": (
        "A, B = 1, 2\nC = D = 3\ntype T = int\n\nclass K:\n    size = 1\n\n    @property\n"
        "    def p(self):\n        local = 1\n        def inner(): return 'x'\n",
        "A B C D T K K.size K.p K.p.inner",
    ),
    "a.js": (
        "const A = 1, f = () => 2;\nclass K { static B = 1; m() { const local = 'x'; } }\n"
        "K.prototype.n = function () {};\nexports.g = function () {};\n",
        "A f K K.B K.m K.n g",
    ),
    "a.ts": (
        "export interface I { a: string }\nenum E { X, Y = 2 }\nexport type T = 'x';\n"
        "function f(a: 1): void;\nfunction f(a: any) {}\nnamespace N { export const C = 1; }\n",
        "I I.a E E.X E.Y T f N N.C",
    ),
    "a.tsx": ("export const View = () => <p id='x'>Hello</p>;\n", "View"),
    "a.go": (
        'package a\nconst (\n\tA = iota\n\tB\n)\nvar V = "x"\ntype P[T any] struct {\n\tn int\n}\n'
        "func (p *P[T]) M() {\n\tvar local = 1\n}\n",
        "A B V P P.n P.M",
    ),
    "a.rs": (
        "const A: u8 = 1;\nstruct S<T> { n: T }\nenum E { X }\nmacro_rules! m { () => {} }\n"
        "impl<T> Drop for S<T> { fn drop(&mut self) {} }\nmod tests { fn t() {} }\n",
        "A S S.n E E.X m S.drop tests tests.t",
    ),
    "a.c": (
        "#define A 1\n#define M(x) do { /* why */ f(x); \\\n} while (0)\nstatic int a = 1, *b;\n"
        "typedef struct node { int (*next)(void); } Node;\nenum { X };\nchar *f(int);\n"
        "char *f(int n) { int local; return 0; }\n",
        "A M a b node Node Node.next X f",
    ),
    "a.cpp": (
        "namespace n {\ntemplate <class T> class R { R(); ~R(); int F() const; int h; };\n"
        "template <class T> int R<T>::F() const { return 1; }\nusing U = int;\n}\n",
        "n.R n.R.R n.R.~R n.R.F n.R.h n.U",
    ),
    "a.hpp": (
        "LIB_BEGIN_NAMESPACE\nclass LIB_API R {\n  LIB_CONSTEXPR auto f() -> int { return 1; }\n"
        "};\nLIB_END_NAMESPACE\n",
        "R R.f",
    ),
    "a.h": ("class R {\n public:\n  int F();\n};\n", "R R.F"),
    "A.java": (
        "class A { static final int B = 1, C = 2; int h; A() {} enum E { X }\n"
        "void m() { int local = 1; } record R(int a) {} }\n",
        "A A.B A.C A.h A.A A.E A.E.X A.m A.R A.R.a",
    ),
    "a.cs": (
        "namespace S;\nclass C { const int K = 1; int h; int P { get; }\n"
        "void M() { int l = 1; } }\n",
        "S.C S.C.K S.C.h S.C.P S.C.M",
    ),
    "a.rb": (
        "module M\n  K = 1\n  class C\n    attr_reader :x\n    def x=(v); end\n"
        "    def self.ok?; end\n  end\nend\n",
        "M M.K M.C M.C.x M.C.ok?",
    ),
    "a.php": (
        "<?php\ndefine('Z', 1);\nfunction f() {}\n"
        "class C { const A = 1; public $p; function m() {} }\n",
        "Z f C C.A C.p C.m",
    ),
    "a.kt": (
        "const val K = 1\nclass C(val a: Int) {\n  fun m() {\n    val local = 1\n  }\n}\n"
        "object O\n",
        "K C C.a C.m O",
    ),
    "a.swift": (
        "let k = 1\nstruct S {\n  var n = 0\n  init() {}\n}\nextension S {\n  func m() {}\n}\n"
        "enum E { case a }\n",
        "k S S.n S.init S.m E E.a",
    ),
    "a.scala": (
        "object O {\n  val k = 1\n  def f = { val local = 1; local }\n}\ncase class C(a: Int)\n",
        "O O.k O.f C C.a",
    ),
    "a.lua": (
        "local M = { size = 1 }\nM.K = 2\nfunction M:m() local l = 1 end\nlocal function f() end\n",
        "M M.size M.K M.m f",
    ),
    "a.sh": ("K=1\nexport Z=2\nf() {\n  local l=1\n}\nfunction g { :; }\n", "K Z f g"),
    "a.vue": (
        '<script setup lang="ts">\nconst K = 1\nfunction f() {}\n</script>\n'
        '<template><p :id="K" @click="f">Hello</p></template>\n',
        "K f default",
    ),
    "a.svelte": (
        "<script>\n  export let n = 1;\n  $: twice = n * 2;\n</script>\n"
        "{#if n}<p>{twice}</p>{/if}\n",
        "n twice default",
    ),
    "a.dart": (
        "const k = 1;\nenum E { x }\nclass C {\n  final int n;\n  C(this.n);\n  C.none() : n = 0;\n"
        "  int get twice => n * 2;\n  void m() { final local = 1; }\n}\n",
        "k E E.x C C.n C.C C.none C.twice C.m",
    ),
    "a.ex": (
        "defmodule S.C do\n  @k 1\n  @type t :: map\n  def ok?(0), do: true\n"
        "  def ok?(n) when n > 0, do: false\n  defp g, do: @k\nend\n",
        "S.C S.C.k S.C.t S.C.ok? S.C.g",
    ),
    "a.zig": (
        "const k = 1;\npub const S = struct {\n    n: u8,\n    fn m() void {\n"
        '        const local = 1;\n    }\n};\ntest "adds" {}\n',
        "k S S.n S.m adds",
    ),
    "a.sql": (
        "CREATE TABLE t (id int, PRIMARY KEY (id));\nALTER TABLE t ADD COLUMN n text;\n"
        "CREATE FUNCTION s.f() RETURNS int AS $$ BEGIN RETURN 1; END $$ LANGUAGE plpgsql;\n"
        "-- name: Latest :one\nSELECT id FROM t;\n",
        "t t.id t.n s.f Latest",
    ),
    "a.tf": (
        'variable "size" {}\nlocals {\n  k = 1\n}\nresource "aws_vpc" "main" {\n  cidr = "x"\n}\n',
        "var.size local local.k resource.aws_vpc.main resource.aws_vpc.main.cidr",
    ),
    "a.rst": ("A\n=\n\nB\n-\n\ntext\n\nC\n=\n", "A A.B C"),
    "a.json": ('{"a": {"b": 1}, "c": [{"d": 2}]}\n', "a a.b c c.d"),
    "a.yaml": ("a:\n  'b': 1\nc: {d: 2}\n", "a a.b c c.d"),
    "a.toml": ('top = 1\n[a."b"]\nc.d = 2\n', "top a a.b a.b.c a.b.c.d"),
    "a.md": ("# A\n\n## B\n\ntext\n\n# C\n\nD\n---\n", "A A.B C C.D"),
}
