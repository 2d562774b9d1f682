(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type

; In a class, only a name in capitals is taken for a constant.
(class_definition
  body: (block (expression_statement (assignment left: (identifier) @name) @field))
  (#match? @name "[a-z]"))

(assignment left: (identifier) @name) @constant
(assignment left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @constant
(module (expression_statement (augmented_assignment left: (identifier) @name) @constant))
