(function_declaration name: (_) @name) @function
(test_declaration (identifier) @name) @test
(variable_declaration
  ["const" "var"] . (identifier) @name
  [(struct_declaration) (enum_declaration) (union_declaration) (opaque_declaration)
    (error_set_declaration)]) @type

; What is imported is no constant of this file.
(source_file
  (variable_declaration ["const" "var"] . (identifier) @name) @variable
  (#match? @variable "^[^=]*= *@import"))

; An assignment is a declaration to the grammar, and a test has locals, so parents are spelled out.
(source_file (variable_declaration ["const" "var"] . (identifier) @name) @constant)
(struct_declaration (variable_declaration ["const" "var"] . (identifier) @name) @constant)
(enum_declaration (variable_declaration ["const" "var"] . (identifier) @name) @constant)
(union_declaration (variable_declaration ["const" "var"] . (identifier) @name) @constant)
(opaque_declaration (variable_declaration ["const" "var"] . (identifier) @name) @constant)
(container_field name: (identifier) @name) @field
(error_set_declaration (identifier) @name @field)
