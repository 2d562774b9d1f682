; What JavaScript and TypeScript share.

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @function

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(pair key: (_) @name value: [(arrow_function) (function_expression)]) @function

; An object with methods, such as a plugin's `transform: { filter, handler() {} }`.
(pair key: (_) @name value: (object (method_definition))) @object
(variable_declarator value: (object (pair key: (_) @name) @field))
(pair key: (_) @name value: (object)) @scope

; A module that is required is no constant of this file.
(program
  (_ (variable_declarator
    name: [(identifier) @name (object_pattern (shorthand_property_identifier_pattern) @name)]
    value: (call_expression function: (identifier) @_function)) @variable)
  (#eq? @_function "require"))
(program [
  (lexical_declaration (variable_declarator name: (identifier) @name) @constant)
  (variable_declaration (variable_declarator name: (identifier) @name) @constant)
  (lexical_declaration
    (variable_declarator
      name: [
        (object_pattern (shorthand_property_identifier_pattern) @name)
        (array_pattern (identifier) @name)]) @constant)])
(export_statement declaration: (_ (variable_declarator name: (identifier) @name) @constant))
(variable_declarator name: (identifier) @name value: (object)) @scope

(export_statement
  "default" @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(export_statement "default" @name value: (_)) @object

; `exports.name = ...`, `module.exports.name = ...` and `Owner.prototype.name = function ...`.
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  right: [(arrow_function) (function_expression)]
  (#any-of? @_object "exports" "module.exports" "module" "this")) @function
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  (#any-of? @_object "exports" "module.exports" "module")) @constant
(assignment_expression
  left: (member_expression object: [(identifier) (member_expression)] @owner property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
