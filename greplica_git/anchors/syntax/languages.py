"""The language table."""

from greplica_git.anchors.syntax.language import Language, types

_JS = Language(
    "tree_sitter_javascript",
    "script javascript",
    ".js .jsx .mjs .cjs",
    wrappers=types(
        "export_statement lexical_declaration variable_declaration expression_statement ambient_declaration"
    ),
    prefixes=types("decorator"),
)
LANGUAGES = {
    "python": Language(
        "tree_sitter_python", "python", ".py .pyi .pyw", wrappers=types("decorated_definition")
    ),
    "javascript": _JS,
    "typescript": _JS._replace(
        grammar="tree_sitter_typescript:language_typescript",
        queries="script typescript",
        files=".ts .mts .cts",
    ),
    "tsx": _JS._replace(
        grammar="tree_sitter_typescript:language_tsx", queries="script typescript", files=".tsx"
    ),
    "go": Language("tree_sitter_go", "go", ".go"),
    "rust": Language("tree_sitter_rust", "rust", ".rs", prefixes=types("attribute_item")),
    "c": Language("tree_sitter_c", "c", ".c .h"),
    "cpp": Language("tree_sitter_cpp", "c", ".cpp"),
}
