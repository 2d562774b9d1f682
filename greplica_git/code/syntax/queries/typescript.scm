(function_signature name: (_) @name) @function
(abstract_class_declaration name: (_) @name) @class
(abstract_method_signature name: (_) @name) @function
(class_body (method_signature name: (_) @name) @function)
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @module
(module name: (_) @name) @module
(ambient_declaration (_ (variable_declarator name: (identifier) @name) @constant))
(internal_module
  body: (_ (lexical_declaration (variable_declarator name: (identifier) @name) @constant)))

(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(public_field_definition ["static" "readonly"] name: (_) @name value: (_)) @constant
(public_field_definition name: (_) @name) @field
(interface_body [(property_signature name: (_) @name) (method_signature name: (_) @name)] @field)
(type_alias_declaration
  value: (object_type [(property_signature name: (_) @name) (method_signature name: (_) @name)] @field))
(variable_declarator
  value: [
    (as_expression (object (pair key: (_) @name) @field))
    (satisfies_expression (object (pair key: (_) @name) @field))])

(enum_assignment name: (_) @name) @constant
(enum_body name: (_) @name @constant)
