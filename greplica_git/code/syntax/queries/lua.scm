(function_declaration name: (_) @name) @function
(assignment_statement
  (variable_list . name: (_) @name)
  (expression_list . value: (function_definition))) @function
(field name: (identifier) @name value: (function_definition)) @function

; A module that is required is no constant of this file.
(assignment_statement
  (variable_list name: (_) @name)
  (expression_list (function_call name: (identifier) @_function))
  (#eq? @_function "require")) @variable
(assignment_statement (variable_list name: [(identifier) (dot_index_expression)] @name)) @constant
(assignment_statement (expression_list (table_constructor (field name: (identifier) @name) @field)))
